"""Files in an S3 store, named by their content and never changed."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, cast

import urllib3
from minio import Minio
from minio.error import InvalidResponseError, S3Error, ServerError

from cellwarden.assay import Source
from cellwarden.learning.model import Model
from cellwarden.platform.errors import OutageError
from cellwarden.platform.manifest import Manifest
from cellwarden.platform.settings import Settings

_CHUNK_BYTES = 1 << 20
_PART_BYTES = 8 << 20


class BlobError(RuntimeError):
    """A blob is missing, or no longer what its name says."""


class Blobs:
    """Each project's blobs lie under its own prefix, so knowing a hash opens no other's."""

    def __init__(self, settings: Settings) -> None:
        url = settings.blob_url
        self._bucket = settings.namespace
        self._checked = False
        self._client = Minio(
            url.encoded_string().split("/")[2],
            settings.blob_access_key,
            settings.blob_secret_key.get_secret_value(),
            secure=url.scheme == "https",
            region=settings.blob_region,
            # One retry replaces a stale connection. Waiting out an outage is the caller's job.
            http_client=urllib3.PoolManager(
                timeout=urllib3.Timeout(connect=5, read=60), maxsize=16, retries=urllib3.Retry(1)
            ),
        )

    def check(self) -> None:
        """Raise `OutageError` unless blobs can be stored. Creates the bucket if it is missing."""
        try:
            with _outages():
                if not self._client.bucket_exists(self._bucket):
                    self._client.make_bucket(self._bucket)
        except S3Error as error:
            if error.code != "BucketAlreadyOwnedByYou":
                raise OutageError(f"the blob store refuses us: {error.code}") from error
        self._checked = True

    def put(self, project_id: str, content: bytes) -> str:
        """Store some bytes, and give their digest."""
        digest = hashlib.sha256(content).hexdigest()
        self.put_file(project_id, io.BytesIO(content), digest)
        return digest

    def put_file(self, project_id: str, file: IO[bytes], digest: str) -> None:
        """Store the whole of a seekable file, whose digest the caller has computed."""
        stream = cast(BinaryIO, file)
        size = stream.seek(0, io.SEEK_END)
        if not self._checked:
            self.check()
        if self.size(project_id, digest) is None:
            stream.seek(0)
            with _outages():
                key = _key(project_id, digest)
                self._client.put_object(self._bucket, key, stream, size, part_size=_PART_BYTES)

    def size(self, project_id: str, digest: str) -> int | None:
        """A blob's length in bytes, or None if this project has no such blob."""
        try:
            with _outages():
                return self._client.stat_object(self._bucket, _key(project_id, digest)).size
        except S3Error as error:
            if error.code not in ("NoSuchKey", "NoSuchBucket"):
                raise
            return None

    def read(self, project_id: str, digest: str) -> Iterator[bytes]:
        """A blob in chunks; raises `BlobError` after the last if they do not match the digest."""
        hasher = hashlib.sha256()
        try:
            with _outages():
                response = self._client.get_object(self._bucket, _key(project_id, digest))
                try:
                    for chunk in response.stream(_CHUNK_BYTES):
                        hasher.update(chunk)
                        yield chunk
                finally:
                    response.close()
                    response.release_conn()
        except S3Error as error:
            raise BlobError(f"the stored file {digest} cannot be read: {error.code}") from error
        if hasher.hexdigest() != digest:
            raise BlobError(f"the stored file {digest} is damaged")

    def get(self, project_id: str, digest: str) -> bytes:
        return b"".join(self.read(project_id, digest))

    def save(self, project_id: str, digest: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as out:
            out.writelines(self.read(project_id, digest))

    def restore(self, project_id: str, manifest_digest: str, folder: Path) -> Source:
        """Write a measurement's raw files under `folder`, as they came."""
        manifest = Manifest.model_validate_json(self.get(project_id, manifest_digest))
        for file in manifest.files:
            self.save(project_id, file.sha256, folder / file.name)
        return manifest.source(folder)

    def model(self, project_id: str, digests: Mapping[str, str]) -> Model:
        """The model whose files have these digests, by their names."""
        return Model.read(lambda name: self.get(project_id, digests[name]))


def _key(project_id: str, digest: str) -> str:
    return f"v1/{project_id}/{digest[:2]}/{digest}"


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (urllib3.exceptions.HTTPError, ServerError, InvalidResponseError) as error:
        raise OutageError(f"the blob store does not answer ({type(error).__name__})") from error
    except S3Error as error:
        if error.response.status >= 500:
            raise OutageError(f"the blob store cannot serve: {error.code}") from error
        raise
