"""What the API and its client say to each other."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, JsonValue

from cellwarden.assay import Strict
from cellwarden.platform.manifest import Digest, Manifest, Text

PREFIX = "/api/v1"
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Name = Annotated[Text, Field(max_length=250)]
State = Literal["pending", "done", "failed"]


class _Body(Strict):
    # FastAPI warns about a request's model whose schema is built late.
    model_config = ConfigDict(defer_build=False)


class Health(Strict):
    """Whether measurements are accepted, which needs the records and blobs but no broker."""

    accepting: bool
    checks: dict[str, str]
    """For each server, "ok" or what is wrong."""


class ProjectChoice(_Body):
    """A project by name. Left out: the token's own project, or `default` for an owner."""

    name: Name | None = None


class Project(Strict):
    """A lab's space."""

    id: Id
    name: str


class Sample(Strict):
    """What was measured."""

    id: Id
    name: str


class Submission(_Body):
    """A measurement whose files have been uploaded."""

    assay: Name
    sample_name: Text
    manifest: Manifest
    options: dict[str, JsonValue] = Field(default_factory=dict)


class Result(Strict):
    """One analysis, with all that is needed to repeat it."""

    id: Id
    created_at: datetime
    manifest_sha256: Digest
    parameters: dict[str, JsonValue]
    code_version: str
    values: dict[str, JsonValue]
    """The keys that the assay's command prints with `--json`."""
    arrays_sha256: Digest
    """An `.npz` among the project's files."""


class Failure(Strict):
    """Why a measurement has no result."""

    cause: str
    bad_input: bool
    """Whether the files are at fault, so that trying again will not help."""


class Measurement(Strict):
    """An accepted measurement, and what has come of it."""

    id: Id
    created_at: datetime
    assay: str
    sample: Sample
    manifest: Manifest
    state: State
    failure: Failure | None
    results: tuple[Result, ...]
    """Oldest first."""
