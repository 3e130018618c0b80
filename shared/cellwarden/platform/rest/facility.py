"""How a facility is doing."""

from cellwarden.assay import Strict
from cellwarden.platform.rest.machines import Machine
from cellwarden.platform.rest.models import Training
from cellwarden.platform.rest.samples import Instrument, Row


class Health(Strict):
    """Whether measurements are accepted, which needs the records and blobs but no broker."""

    accepting: bool
    checks: dict[str, str]
    """For each server, "ok" or what is wrong."""


class Queue(Strict):
    service: str
    jobs: int
    """This project's jobs that wait or are being worked on."""
    workers: int | None
    """How many the facility has; null while the broker is away."""


class Overview(Strict):
    """One project's view of the facility."""

    health: Health
    queues: tuple[Queue, ...]
    instruments: tuple[Instrument, ...]
    machines: tuple[Machine, ...]
    pending: int
    failed: int
    recent: tuple[Row, ...]
    failures: tuple[Row, ...]
    alerts: tuple[Row, ...]
    """The latest 20 of the last week's samples whose result raises an alert or fails a check."""
    trainings: tuple[Training, ...]
    """Those that are not finished."""
