"""The parts that the routes and the worker loop share."""

from cellwarden.platform.blobs import Blobs
from cellwarden.platform.events import Event, MeasurementFailed, SpectrumFitted
from cellwarden.platform.monitor import Checks
from cellwarden.platform.worker import Worker
from cellwarden_services.api.changes import Changes
from cellwarden_services.api.dispatcher import Dispatcher
from cellwarden_services.api.records import measurements
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.settings import ApiSettings


class Facility:
    """One API process's view of the records, the blobs and the broker."""

    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url.get_secret_value())
        self.blobs = Blobs(settings)
        self.changes = Changes()
        self.dispatcher = Dispatcher(self.database, settings)
        self.stores: Checks = {"records": self.database.check, "blobs": self.blobs.check}
        self.worker = Worker("api", self._record, settings, self.stores)

    def _record(self, event: Event) -> None:
        if isinstance(event, SpectrumFitted):
            measurements.add_result(self.database, event)
        elif isinstance(event, MeasurementFailed):
            measurements.fail(self.database, event)
        self.changes.announce(event.measurement_id)
