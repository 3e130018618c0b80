"""The messages that services exchange. They are small, and point at blobs."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field, JsonValue, TypeAdapter

from cellwarden.assay import Part, Strict
from cellwarden.learning.verdict import Verdict
from cellwarden.platform.manifest import Digest, RelativeName

Json = dict[str, JsonValue]
Files = dict[RelativeName, Digest]


class Address(TypedDict):
    """What an answer repeats of its job."""

    job_id: str
    subject_id: str
    project_id: str


class Event(Strict):
    """A job, or news of one."""

    format_version: Literal[1] = 1
    kind: str
    job_id: str
    """Each retry and each reprocessing is a job of its own."""
    subject_id: str
    """The measurement or the training that the job is for."""
    project_id: str

    @property
    def topic(self) -> str:
        """What services subscribe to."""
        return self.kind

    @property
    def address(self) -> Address:
        return Address(job_id=self.job_id, subject_id=self.subject_id, project_id=self.project_id)

    def failure(self, cause: str, *, bad_input: bool) -> Event | None:
        """What to announce if this event cannot be handled."""
        return None


class Job(Event):
    """Work that the API has accepted, and publishes again until it has an answer."""

    assay: str

    def failure(self, cause: str, *, bad_input: bool) -> JobFailed:
        return JobFailed(**self.address, cause=storable(cause), bad_input=bad_input)


class JobFailed(Event):
    """A job has no answer, and will get none unless someone starts it again."""

    kind: Literal["job.failed"] = "job.failed"
    cause: str
    bad_input: bool


class Promoted(Strict):
    version: int
    files: Files


class MeasurementAcquired(Job):
    """A measurement is stored and waits for its assay's worker."""

    kind: Literal["measurement.acquired"] = "measurement.acquired"
    manifest: Digest
    options: Json
    models: tuple[Promoted, ...] = ()
    """Those that work inside the analysis, one a protocol. A promotion cannot overtake the job."""

    @staticmethod
    def topic_of(assay: str) -> str:
        return f"measurement.acquired.{assay}"

    @property
    def topic(self) -> str:
        return self.topic_of(self.assay)


class Analysed(Event):
    """A measurement has been analysed."""

    manifest: Digest
    parameters: Json
    code_version: str
    protocol: str
    values: Json
    arrays: Digest
    model_version: int | None = None
    """Which of the job's models was used, if any."""
    alert: bool = False
    """Whether the result is one that somebody must look at."""
    part: Part | None = None
    """Its place in a planned experiment, if it names one."""
    series: str | None = None
    """What it follows over time, such as a culture, if it names that."""


class SpectrumFitted(Analysed):
    kind: Literal["spectrum.fitted"] = "spectrum.fitted"


class ImageSegmented(Analysed):
    kind: Literal["image.segmented"] = "image.segmented"


class ClassificationRequested(Job):
    """An analysis waits for a verdict. It names its model, so a promotion cannot overtake it."""

    kind: Literal["classification.requested"] = "classification.requested"
    model: Files
    values: Json
    arrays: Digest


class SampleClassified(Event):
    kind: Literal["sample.classified"] = "sample.classified"
    verdict: Verdict | None = None
    no_verdict: str | None = None
    """Why the model does not judge this sample."""


class TrainingRequested(Job):
    kind: Literal["training.requested"] = "training.requested"
    data: Digest
    """A `TrainingSet`."""
    settings: Json


class TrainingProgressed(Event):
    """Sent every second or so, which tells a long training from a lost one."""

    kind: Literal["training.progressed"] = "training.progressed"
    share: float
    step: str
    beat: int = 0
    """Counts the reports, so that two alike are not taken for copies of one."""


class ModelTrained(Event):
    kind: Literal["model.trained"] = "model.trained"
    files: Files
    logs: Files


_ANY_EVENT: TypeAdapter[Event] = TypeAdapter(
    Annotated[
        JobFailed
        | MeasurementAcquired
        | SpectrumFitted
        | ImageSegmented
        | ClassificationRequested
        | SampleClassified
        | TrainingRequested
        | TrainingProgressed
        | ModelTrained,
        Field(discriminator="kind"),
    ]
)


def parse(body: bytes | str) -> Event:
    """Read an event, or raise `ValidationError` if its kind or version is not known here."""
    return _ANY_EVENT.validate_json(body)


def storable(cause: str) -> str:
    """A cause may quote a broken file, so it can be long or hold anything."""
    return "".join(c if c.isprintable() else " " for c in cause[:2000])
