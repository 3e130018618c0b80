"""What must hold before the API says yes to a measurement."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cellwarden.assay import Assay, Strict, assays
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.events import Json
from cellwarden.platform.manifest import RawFile
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import measurements


def accept(
    here: Facility, project_id: str, actor: str, retry_key: str, submission: rest.Submission
) -> rest.Measurement:
    """Return once the files, the manifest and the record are all stored."""
    check_options(submission.assay, submission.options)
    check_uploaded(here, project_id, submission.manifest.files)
    return keep(here, project_id, actor, retry_key, submission)


def keep(
    here: Facility, project_id: str, actor: str, retry_key: str, submission: rest.Submission
) -> rest.Measurement:
    """Like `accept`, for a submission whose options and files have been checked."""
    manifest = here.blobs.put(project_id, submission.manifest.model_dump_json().encode())
    kept = measurements.accept(here.database, project_id, actor, retry_key, submission, manifest)
    here.dispatcher.wake()
    return kept


def assay_named(name: str) -> Assay[Any, Any]:
    if name not in assays():
        raise InputError(f"the assay must be one of: {', '.join(assays())}")
    return assays()[name]


def check_options(assay: str, options: Json) -> None:
    checked(assay_named(assay).options, options, "options")


def checked(kind: type[Strict], values: Json, place: str) -> Strict:
    """A part of a request whose type depends on the assay."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{place}.{describe(error.errors())}") from error


def check_uploaded(here: Facility, project_id: str, files: Iterable[RawFile]) -> None:
    for file in files:
        if here.blobs.size(project_id, file.sha256) != file.size_bytes:
            raise InputError(f"no file was uploaded with the hash and size given for {file.name}")


def describe(problems: Sequence[ErrorDetails]) -> str:
    """The first thing that is wrong with a model, without echoing the input."""
    place = ".".join(map(str, problems[0]["loc"]))
    cause = problems[0]["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}".encode(errors="replace").decode()
