"""A project's measurements and their results."""

from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from cellwarden.platform import rest
from cellwarden_services.api import apart, downloads, intake, uploads
from cellwarden_services.api.access import Here, InProject, Who, require_for
from cellwarden_services.api.records import listing, measurements, samples
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.routes.parameters import RetryKey

router = APIRouter(tags=["measurements"])
for_admins = APIRouter(tags=["measurements"])


@router.post("/measurements", status_code=202)
def submit_measurement(
    here: Here, who: Who, project: InProject, submission: rest.Submission, key: RetryKey
) -> rest.Measurement:
    """Accept a measurement whose files are uploaded. Once accepted, it is kept."""
    return intake.accept(here, project.id, who.name, key, submission)


@router.post("/uploads", status_code=202)
def submit_files(
    here: Here, who: Who, project: InProject, upload: rest.Upload, key: RetryKey
) -> rest.UploadReport:
    """Find the measurements among uploaded files, and accept each."""
    return uploads.accept(here, project.id, who.name, key, upload)


@router.get("/measurements")
def list_measurements(
    here: Here, project: InProject, wanted: Annotated[rest.Listing, Query()]
) -> rest.Page[rest.Row]:
    """List measurements with their latest results, newest first."""
    require_for(project, wanted)
    return listing.page(here.database, project.id, wanted)


@router.get("/results")
def compare_measurements(
    here: Here, project: InProject, ids: Annotated[rest.Ids, Query(alias="id")]
) -> list[rest.Row]:
    """Give some measurements with their latest results, in the order asked for."""
    return listing.rows(here.database, project.id, ids)


@router.patch("/measurements")
def edit_samples(here: Here, who: Who, project: InProject, edit: rest.Edit) -> rest.Changed:
    """Set the label and other fields of many samples: of all of them, or of none."""
    edits = dict.fromkeys(edit.ids, edit.changes)
    return rest.Changed(ids=tuple(samples.edit(here.database, project.id, who.name, edits)))


@router.post("/measurements/reprocess", status_code=202)
def reprocess(
    here: Here, who: Who, project: InProject, wanted: rest.Reprocessing, key: RetryKey
) -> rest.Changed:
    """Add a result with the model that is promoted now. Pending measurements are left out."""
    if wanted.options is not None:
        for assay in {row.assay for row in listing.rows(here.database, project.id, wanted.ids)}:
            intake.check_options(assay, wanted.options)
    started = measurements.reprocess(here.database, project.id, who.name, key, wanted)
    here.dispatcher.wake()
    return rest.Changed(ids=tuple(started))


@router.get("/measurements/{measurement_id}")
async def get_measurement(
    here: Here,
    project: InProject,
    measurement_id: rest.Id,
    wait_s: Annotated[float, Query(ge=0, le=60, description="Hold on while it is pending.")] = 0,
) -> rest.Measurement:
    """Show a measurement with its results, or the cause of its failure."""
    look = partial(listing.find, here.database, project.id, measurement_id)
    return await here.hold(measurement_id, wait_s, look, lambda found: found.state != "pending")


@router.get("/measurements/{measurement_id}/raw", **downloads.ROUTE)
def download_raw(here: Here, project: InProject, measurement_id: rest.Id) -> StreamingResponse:
    """Fetch the files as they came: the file itself, or a zip if there are several."""
    measurement = listing.find(here.database, project.id, measurement_id)
    first, *others = files = measurement.manifest.files
    if others:
        digests = {file.name: file.sha256 for file in files}
        return downloads.archive(here.blobs, project.id, digests, measurement.sample.name)
    here.blobs.check()
    content = here.blobs.read(project.id, first.sha256)
    return downloads.attachment(content, PurePosixPath(first.name).name, first.size_bytes)


@router.get("/measurements/{measurement_id}/download", **downloads.ROUTE)
def download_result(
    here: Here, project: InProject, measurement_id: rest.Id, result: rest.Id | None = None
) -> StreamingResponse:
    """Fetch a zip of a result's tables and label images; by default the latest result's."""
    measurement = listing.find(here.database, project.id, measurement_id)
    if (chosen := measurement.result_with(result)) is None:
        raise NotFoundError("result")
    npz = here.blobs.get(project.id, chosen.arrays_sha256)
    with TemporaryDirectory(prefix="export-") as folder:
        apart.run(apart.export, measurement.assay, chosen.values, npz, Path(folder))
        return downloads.folder(Path(folder), f"{measurement.sample.name} results")


@router.post("/measurements/{measurement_id}/retry", status_code=202)
def retry_measurement(
    here: Here, who: Who, project: InProject, measurement_id: rest.Id
) -> rest.Measurement:
    """Try a failed measurement again. Any other is left as it is."""
    measurements.retry(here.database, project.id, who.name, measurement_id)
    here.dispatcher.wake()
    return listing.find(here.database, project.id, measurement_id)


@router.post("/measurements/{measurement_id}/rename")
def rename_sample(
    here: Here, who: Who, project: InProject, measurement_id: rest.Id, new: rest.Renaming
) -> rest.Measurement:
    """Give a sample another name. Its files keep theirs."""
    samples.rename(here.database, project.id, who.name, measurement_id, new.name)
    return listing.find(here.database, project.id, measurement_id)


@for_admins.post("/measurements/delete")
def delete(here: Here, who: Who, project: InProject, chosen: rest.Selection) -> rest.Changed:
    """Hide samples from listings, exports and trainings. Nothing is erased."""
    ids = samples.set_deleted(here.database, project.id, who.name, chosen.ids, deleted=True)
    return rest.Changed(ids=tuple(ids))


@for_admins.post("/measurements/restore")
def restore(here: Here, who: Who, project: InProject, chosen: rest.Selection) -> rest.Changed:
    """Bring back deleted samples."""
    ids = samples.set_deleted(here.database, project.id, who.name, chosen.ids, deleted=False)
    return rest.Changed(ids=tuple(ids))
