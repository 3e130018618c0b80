"""A project's files, streamed in and out."""

import hashlib
from tempfile import SpooledTemporaryFile

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from cellwarden.platform.manifest import Digest
from cellwarden_services.api.access import Here, InProject

router = APIRouter(prefix="/files", tags=["files"])
_OCTETS = "application/octet-stream"
_BINARY = {"content": {_OCTETS: {"schema": {"type": "string", "format": "binary"}}}}


@router.put("/{sha256}", status_code=204, openapi_extra={"requestBody": _BINARY})
async def upload_file(here: Here, project: InProject, sha256: Digest, request: Request) -> None:
    """Store the body as a file. Sending it again changes nothing."""
    limit = here.settings.max_upload_bytes
    too_large = HTTPException(413, f"a file may have at most {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    hasher = hashlib.sha256()
    # Nothing may reach the store before its hash is checked, so large bodies wait on disk.
    with SpooledTemporaryFile(max_size=4 << 20) as spool:
        async for chunk in request.stream():
            hasher.update(chunk)
            spool.write(chunk)
            if spool.tell() > limit:
                raise too_large
        if hasher.hexdigest() != sha256:
            raise HTTPException(422, "the file does not match its hash; is it still being written?")
        await run_in_threadpool(here.blobs.put_file, project.id, spool, sha256)


@router.get("/{sha256}", response_class=StreamingResponse, responses={200: _BINARY})
def download_file(here: Here, project: InProject, sha256: Digest) -> StreamingResponse:
    """Fetch a raw file, a manifest, or a result's arrays."""
    size = here.blobs.size(project.id, sha256)
    if size is None:
        raise HTTPException(404, "there is no such file")
    headers = {"Content-Length": str(size), "X-Content-Type-Options": "nosniff"}
    return StreamingResponse(here.blobs.read(project.id, sha256), 200, headers, _OCTETS)
