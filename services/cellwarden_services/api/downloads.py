"""Answers that a browser saves as a file and never shows, whatever they hold or are called."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from cellwarden.platform.blobs import Blobs

OCTETS = "application/octet-stream"
BINARY = {"content": {OCTETS: {"schema": {"type": "string", "format": "binary"}}}}
ROUTE: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: BINARY}}


def attachment(
    chunks: Iterable[bytes], name: str, size: int | None = None, media_type: str = OCTETS
) -> StreamingResponse:
    safe = "".join(c if c.isprintable() and c not in '/\\:*?"<>|' else "_" for c in name)
    safe = safe[-120:].lstrip(". ") or "download"
    plain = re.sub(r"[^\w .+=-]", "_", safe, flags=re.ASCII)
    headers = {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(safe)}",
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "sandbox",
        "Cache-Control": "private, no-store",
    }
    if size is not None:
        headers["Content-Length"] = str(size)
    return StreamingResponse(chunks, 200, headers, media_type)


def archive(
    blobs: Blobs, project_id: str, digests: Mapping[str, str], name: str
) -> StreamingResponse:
    """A zip of blobs under their names, made as it is sent."""
    blobs.check()
    return _zipped({name: blobs.read(project_id, digest) for name, digest in digests.items()}, name)


def folder(path: Path, name: str) -> StreamingResponse:
    """A zip of the files in a small folder, which may be removed once this returns."""
    return _zipped({file.name: [file.read_bytes()] for file in sorted(path.iterdir())}, name)


def _zipped(files: Mapping[str, Iterable[bytes]], name: str) -> StreamingResponse:
    return attachment(_zip(files), f"{name}.zip", media_type="application/zip")


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    """The whole of a file, which is then closed."""
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


class _Pipe(io.BytesIO):
    """Holds what was written since it was last drained."""

    def tell(self) -> int:
        raise OSError("a pipe has no position")

    def drain(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def _zip(files: Mapping[str, Iterable[bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, chunks in files.items():
            # On Windows these would lead out of the folder.
            with packed.open(re.sub(r"[\\:]", "_", name), "w", force_zip64=True) as entry:
                for chunk in chunks:
                    entry.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
