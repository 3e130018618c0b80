"""What must hold before the API says yes to a measurement."""

from collections.abc import Sequence

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import measurements


def accept(
    here: Facility, project_id: str, retry_key: str, submission: rest.Submission
) -> rest.Measurement:
    """Return once the files, the manifest and the record are all stored."""
    _check_options(submission)
    for file in submission.manifest.files:
        if here.blobs.size(project_id, file.sha256) != file.size_bytes:
            raise InputError(f"no file was uploaded with the hash and size given for {file.name}")
    manifest = here.blobs.put(project_id, submission.manifest.model_dump_json().encode())
    measurement = measurements.accept(here.database, project_id, retry_key, submission, manifest)
    here.dispatcher.wake()
    return measurement


def _check_options(submission: rest.Submission) -> None:
    assay = assays().get(submission.assay)
    if assay is None:
        raise InputError(f"the assay must be one of: {', '.join(assays())}")
    try:
        assay.options.model_validate(submission.options)
    except ValidationError as error:
        raise InputError(f"options.{describe(error.errors())}") from error


def describe(problems: Sequence[ErrorDetails]) -> str:
    """The first thing that is wrong with a model, without echoing the input."""
    place = ".".join(map(str, problems[0]["loc"]))
    return f"{place}: {problems[0]['msg']}".encode(errors="replace").decode()
