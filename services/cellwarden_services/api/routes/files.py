"""A project's files, streamed in and out."""

import hashlib
from pathlib import Path
from tempfile import NamedTemporaryFile, SpooledTemporaryFile
from typing import IO

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from cellwarden.platform import rest
from cellwarden.platform.manifest import Digest
from cellwarden_services.api import downloads, sheets
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records.errors import NotFoundError

router = APIRouter(tags=["files"])
BODY = {"requestBody": downloads.BINARY}


@router.post("/files", openapi_extra=BODY)
async def upload_file(here: Here, project: InProject, request: Request) -> rest.StoredFile:
    """Store the body as a file, and give its hash. Sending it again changes nothing."""
    return await _store(here, project, request, None)


@router.put("/files/{sha256}", status_code=204, openapi_extra=BODY)
async def put_file(here: Here, project: InProject, sha256: Digest, request: Request) -> None:
    """Store the body as a file, if it has this hash. Sending it again changes nothing."""
    await _store(here, project, request, sha256)


@router.get("/files/{sha256}", **downloads.ROUTE)
def download_file(here: Here, project: InProject, sha256: Digest) -> StreamingResponse:
    """Fetch a raw file, a manifest, a result's arrays or one of a model's files."""
    size = here.blobs.size(project.id, sha256)
    if size is None:
        raise NotFoundError("file")
    return downloads.attachment(here.blobs.read(project.id, sha256), sha256, size)


@router.post("/sample-sheet", openapi_extra=BODY)
async def import_sheet(
    here: Here, who: Who, project: InProject, request: Request
) -> rest.SheetReport:
    """Set samples' fields from a CSV or xlsx file of at most 20 MiB: all of it, or none."""
    with NamedTemporaryFile() as file:
        await receive(request, file, sheets.MAX_BYTES)
        file.flush()
        path = Path(file.name)
        return await run_in_threadpool(sheets.apply, here.database, project.id, who.name, path)


async def _store(
    here: Here, project: rest.Project, request: Request, expected: str | None
) -> rest.StoredFile:
    # Nothing may reach the store before its hash is known, so large bodies wait on disk.
    with SpooledTemporaryFile(max_size=4 << 20) as spool:
        stored = await receive(request, spool, here.settings.max_upload_bytes)
        if expected not in (None, stored.sha256):
            raise HTTPException(422, "the file does not match its hash; is it still being written?")
        await run_in_threadpool(here.blobs.put_file, project.id, spool, stored.sha256)
    return stored


async def receive(request: Request, file: IO[bytes], limit: int) -> rest.StoredFile:
    too_large = HTTPException(413, f"a file may have at most {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    hasher = hashlib.sha256()
    async for chunk in request.stream():
        hasher.update(chunk)
        file.write(chunk)
        if file.tell() > limit:
            raise too_large
    return rest.StoredFile(sha256=hasher.hexdigest(), size_bytes=file.tell())
