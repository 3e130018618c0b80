"""Experiments: measurements that answer one question together."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from cellwarden.assay import Cell, Strict, Summary
from cellwarden.platform.rest.base import Body, Failure, Id, Name, Note, Stored
from cellwarden.platform.rest.samples import MAX_SELECTED, Ids, State

MAX_ENROLLED = MAX_SELECTED
ExperimentKind = Literal["group", "screen", "series"]
StepState = Literal["running", "interrupted", "done"]
Attempt = Annotated[int, Field(ge=1, le=1000)]
_Moment = Annotated[
    AwareDatetime,
    Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC)),
    AfterValidator(lambda moment: moment.astimezone(UTC)),
]


class NewExperiment(Body):
    name: Name
    ids: tuple[Id, ...] = Field(default=(), max_length=MAX_ENROLLED)
    """Its first measurements."""
    assay: Name | None = None
    """Needed only if it starts with none."""
    parts: tuple[Name, ...] = Field(default=(), max_length=MAX_ENROLLED)
    """The measurements that it waits for, such as "day 1" and "day 2"."""


class Enrolment(Body):
    ids: Ids
    part: Note = None
    """Which of the experiment's parts they are; by default the one that each names itself."""


class Repetition(Body):
    """Start a part over, as when a lid was dropped. Its next measurement replaces any earlier."""

    part: Name
    attempt: Attempt
    """The one that is given up."""


class Experiment(Stored):
    name: str
    assay: str
    kind: ExperimentKind
    parts: tuple[str, ...]
    attempts: dict[str, int]
    """For each part that was started over."""
    created_by: str


class Enrolled(Stored):
    """A measurement in an experiment."""

    name: str
    label: str | None
    cytometry: str | None
    part: str | None
    state: State
    failure: Failure | None
    result_id: Id | None
    superseded: bool = False
    """Whether a later measurement of the same part counts in its place."""


class Missing(Strict):
    """A part or a measurement that the result lacks."""

    name: str
    cause: str


class Progress(Body):
    """How far a machine has got with one step of one part, such as the dosing of a lid."""

    experiment_id: Id
    part: Name
    attempt: Attempt = 1
    name: Name
    state: StepState
    note: Note = None
    next_due_at: _Moment | None = None


class Step(Progress):
    machine_id: Id
    machine_name: str
    changed_at: datetime


class Findings(Strict):
    """What an experiment's measurements give together, as they now are."""

    result_ids: tuple[Id, ...]
    code_version: str
    model_versions: tuple[int, ...]
    """The promoted models that had a part in those results."""
    simulated: bool
    summary: Summary | None
    """Null if the assay only sets them side by side."""
    records: tuple[dict[str, Cell], ...]
    warnings: tuple[str, ...]


class ExperimentState(Experiment):
    measurements: tuple[Enrolled, ...]
    """Oldest first."""
    missing: tuple[Missing, ...]
    steps: tuple[Step, ...]
    result: Findings | None
    """Null until one of its measurements has a result."""
