"""Brings what is spooled to the facility, oldest first."""

import hashlib
import logging
import time
from collections.abc import Callable

from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.platform import logs
from cellwarden.platform.client import Client
from cellwarden.platform.errors import OutageError
from cellwarden.platform.manifest import NOTICE
from cellwarden_services.gateways import metrics
from cellwarden_services.gateways.settings import GatewaySettings
from cellwarden_services.gateways.spool import Spool

log = logging.getLogger(__name__)
_CONTACT_S = 10
_REFUSED_S = 3600


class Sender:
    def __init__(self, settings: GatewaySettings, spool: Spool) -> None:
        self._settings, self._spool = settings, spool
        self._contact_due_s = 0.0
        self._refused_until_s: dict[str, float] = {}
        metrics.SPOOLED.set_function(lambda: len(spool.journal.outbox()))

    def send(self, stopping: Callable[[], bool] = lambda: False) -> None:
        """Raises `OutageError` if the facility is away, and `SetupError` for a bad token."""
        try:
            self._visit(stopping)
        except ValidationError as error:
            raise OutageError(f"{self._settings.url} does not answer as a facility does") from error

    def _visit(self, stopping: Callable[[], bool]) -> None:
        settings, now_s = self._settings, time.monotonic()
        outbox = self._spool.journal.outbox()
        parcels = [p for p in outbox if self._refused_until_s.get(p, 0) <= now_s]
        if not parcels and now_s < self._contact_due_s:
            return
        with settings.connect(patience_s=1) as client:
            metrics.LAST_CONTACT.set_to_current_time()
            for parcel in parcels:
                if not stopping():
                    self._send(client, parcel)
        self._contact_due_s = time.monotonic() + _CONTACT_S

    def _send(self, client: Client, parcel: str) -> None:
        submission, source = self._spool.parcel(parcel)
        name = submission.sample.name
        # The key comes from the request, so not even a lost journal makes a second sample.
        key = hashlib.sha256(submission.model_dump_json().encode()).hexdigest()
        try:
            accepted = client.deliver(submission, source.files, key)
        except InputError as error:
            # It stays in the spool, for when the facility's limit is raised.
            self._refused_until_s[parcel] = time.monotonic() + _REFUSED_S
            log.error("the facility refuses %s: %s", name, error)
            if submission.manifest.path != NOTICE:
                self._spool.add_notice(name, str(error), key)
        else:
            self._spool.remove(parcel)
            metrics.SENT.inc()
            with logs.about(accepted.id):
                log.info("the facility accepted %s", name)
        metrics.LAST_CONTACT.set_to_current_time()
