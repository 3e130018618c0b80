"""The messages that services exchange. They are small, and point at blobs."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter

from cellwarden.assay import Strict
from cellwarden.platform.manifest import Digest

Json = dict[str, JsonValue]


class Event(Strict):
    """News of one attempt at one measurement."""

    format_version: Literal[1] = 1
    kind: str
    measurement_id: str
    attempt: int
    """Starts at 1, and rises each time that someone retries a failed measurement."""

    @property
    def topic(self) -> str:
        """What services subscribe to."""
        return self.kind

    def failure(self, cause: str, *, bad_input: bool) -> Event | None:
        """What to announce if this event cannot be handled."""
        return None


class MeasurementAcquired(Event):
    """A measurement is stored and waits for its assay's worker."""

    kind: Literal["measurement.acquired"] = "measurement.acquired"
    project_id: str
    assay: str
    manifest: Digest
    options: Json

    @staticmethod
    def topic_of(assay: str) -> str:
        return f"measurement.acquired.{assay}"

    @property
    def topic(self) -> str:
        return self.topic_of(self.assay)

    def failure(self, cause: str, *, bad_input: bool) -> MeasurementFailed:
        # A cause may quote a broken file, so it can be long or hold anything.
        storable = "".join(c if c.isprintable() else " " for c in cause[:2000])
        return MeasurementFailed(
            measurement_id=self.measurement_id,
            attempt=self.attempt,
            cause=storable,
            bad_input=bad_input,
        )


class SpectrumFitted(Event):
    """A measurement has a result."""

    kind: Literal["spectrum.fitted"] = "spectrum.fitted"
    manifest: Digest
    parameters: Json
    code_version: str
    values: Json
    arrays: Digest


class MeasurementFailed(Event):
    """A measurement has no result, and will get none unless someone retries it."""

    kind: Literal["measurement.failed"] = "measurement.failed"
    cause: str
    bad_input: bool


_ANY_EVENT: TypeAdapter[Event] = TypeAdapter(
    Annotated[MeasurementAcquired | SpectrumFitted | MeasurementFailed, Field(discriminator="kind")]
)


def parse(body: bytes) -> Event:
    """Read an event, or raise `ValidationError` if its kind or version is not known here."""
    return _ANY_EVENT.validate_json(body)
