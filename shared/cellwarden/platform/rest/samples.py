"""Samples, their measurements and their results."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue, field_validator

from cellwarden.assay import Strict
from cellwarden.learning import composition
from cellwarden.learning.verdict import Verdict
from cellwarden.platform.manifest import Digest, Manifest, RawFile
from cellwarden.platform.rest.base import MAX_NAME, Body, Failure, Id, Name, Note, Paging, Stored

State = Literal["pending", "done", "failed"]
NO_MODEL = "no model"
MAX_SELECTED = 1000
MAX_UPLOAD_FILES = 10_000
Ids = Annotated[tuple[Id, ...], Field(min_length=1, max_length=MAX_SELECTED)]


class Details(Body):
    """What a lab says about a sample."""

    label: Note = Field(default=None, description="What the cells are known to be.")
    donor: Note = Field(default=None, description="Whom the cells came from.")
    flask: Note = Field(default=None, description="The flask or culture that they came from.")
    passage: Note = Field(default=None, description="Their passage.")
    medium: Note = Field(default=None, description="The medium that they are in.")
    cytometry: Note = Field(
        default=None, description="Each class's share by flow cytometry, as in live 90%; dead 10%."
    )

    @field_validator("cytometry")
    @classmethod
    def _in_percent(cls, typed: str | None) -> str | None:
        text = composition.written(composition.parse(typed or ""))
        if len(text) > MAX_NAME:
            raise ValueError(f"it may have at most {MAX_NAME} characters")
        return text or None


class Sample(Details):
    """What was measured. Names need not be unique."""

    name: Name


class Place(Body):
    """Where a measurement belongs in an experiment."""

    experiment_id: Id
    part: Note = None


class Submission(Body):
    """A measurement whose files have been uploaded."""

    assay: Name
    sample: Sample
    instrument: Note = None
    manifest: Manifest
    options: dict[str, JsonValue] = Field(default_factory=dict)
    place: Place | None = None


class Result(Stored):
    """One analysis and its verdict, with all that is needed to repeat them."""

    manifest_sha256: Digest
    parameters: dict[str, JsonValue]
    code_version: str
    protocol: str
    """A model serves only the protocol that it was trained on."""
    values: dict[str, JsonValue]
    """The keys that the assay's command prints with `--json`."""
    arrays_sha256: Digest
    """An `.npz` among the project's files."""
    model_version: int | None
    """Null if no promoted model had a part in it."""
    verdict: Verdict | None
    no_verdict: str | None
    """"no model", or why the model gave none. Both are null while it is being asked, and for an
    assay whose models do not classify."""


class Row(Stored):
    """A measurement as a listing shows it."""

    assay: str
    sample: Sample
    instrument: str | None
    state: State
    failure: Failure | None
    result: Result | None
    """The latest."""


class Measurement(Row):
    """An accepted measurement, and all that has come of it."""

    manifest: Manifest
    options: dict[str, JsonValue]
    results: tuple[Result, ...]
    """Oldest first."""

    def result_with(self, result_id: str | None) -> Result | None:
        """The result with this id; with None, the latest."""
        if result_id is None:
            return self.result
        return next((result for result in self.results if result.id == result_id), None)


class Filter(Body):
    """Which measurements are meant. Those listed meet every condition that is given."""

    search: Note = Field(default=None, description="Part of the name, in any letter case.")
    assay: Note = None
    label: Note = None
    instrument: Note = None
    state: State | None = None
    since: date | None = Field(default=None, description="The first day of arrival, in UTC.")
    until: date | None = Field(default=None, description="The last day of arrival, in UTC.")
    deleted: bool = Field(default=False, description="The deleted ones instead; for admins.")

    @field_validator("state", "since", "until", mode="before")
    @classmethod
    def _blank_is_left_out(cls, value: object) -> object:
        """A form sends its empty fields too."""
        return None if value == "" else value


class Listing(Filter, Paging):
    """One page of what a filter leaves."""


class Facets(Strict):
    """What a project's filters can be set to, in alphabetical order."""

    assays: tuple[str, ...]
    labels: tuple[str, ...]
    instruments: tuple[str, ...]


class Selection(Body):
    ids: Ids


class Renaming(Body):
    name: Name


class Changes(Details):
    """A key that is left out keeps its value. Null or blank clears it."""

    instrument: Note = None


class Edit(Selection):
    changes: Changes


class Reprocessing(Selection):
    reanalyse: bool = False
    """Start from the raw files, and not from the latest analysis."""
    options: dict[str, JsonValue] | None = None
    """Replaces the assay's options, and implies `reanalyse`."""


class Changed(Strict):
    """The measurements that a request had an effect on."""

    ids: tuple[Id, ...]


class StoredFile(Strict):
    sha256: Digest
    size_bytes: int


class Upload(Body):
    """Uploaded files, among which the server finds the measurements."""

    assay: Name
    files: tuple[RawFile, ...] = Field(min_length=1, max_length=MAX_UPLOAD_FILES)
    options: dict[str, JsonValue] = Field(default_factory=dict)
    details: Details = Details()
    instrument: Note = None
    labelled: bool = False
    """Label each sample with the name of the subfolder that it lies in."""


class Accepted(Strict):
    source: str
    id: Id
    name: str


class Refused(Strict):
    source: str
    cause: str


class UploadReport(Strict):
    accepted: tuple[Accepted, ...]
    refused: tuple[Refused, ...]
    repeated: tuple[str, ...]
    """Measurements that the project already has, which are left as they are."""
    ignored: tuple[str, ...]
    """Files that belong to no measurement, such as notes and pictures."""


class SheetProblem(Strict):
    line: int
    name: str
    cause: str


class SheetReport(Strict):
    applied: bool
    """A sheet with any problem changes nothing."""
    matched: int
    changed: int
    problems: tuple[SheetProblem, ...]
    ignored_columns: tuple[str, ...]


class Instrument(Strict):
    name: str
    last_seen_at: datetime
    """When its latest measurement arrived."""
