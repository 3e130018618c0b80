import hashlib
import io
import socket

import pytest
from minio import Minio
from pydantic import HttpUrl, ValidationError

from cellwarden.platform.blobs import BlobError, Blobs
from cellwarden.platform.errors import OutageError
from cellwarden.platform.manifest import Manifest, RawFile


def manifest(path, *names):
    files = [RawFile(name=name, sha256="0" * 64, size_bytes=0) for name in names]
    return Manifest(path=path, files=files)


@pytest.mark.parametrize("size", [0, 5, 17 << 20])
def test_a_blob_is_named_by_its_hash_and_comes_back_unchanged(settings, size):
    blobs, content = Blobs(settings), b"x" * size
    digest = blobs.put("lab", content)
    assert digest == hashlib.sha256(content).hexdigest()
    assert b"".join(blobs.read("lab", digest)) == content


def test_knowing_a_hash_opens_no_blob_of_another_project(settings):
    blobs = Blobs(settings)
    digest = blobs.put("lab", b"ours")
    assert blobs.size("other", digest) is None
    with pytest.raises(BlobError):
        list(blobs.read("other", digest))


def test_a_damaged_blob_is_noticed(settings, servers):
    blobs = Blobs(settings)
    digest = blobs.put("lab", b"good")
    address = f"127.0.0.1:{servers.ports['minio']}"
    store = Minio(address, "cellwarden", servers.blob_secret_key, secure=False)
    (stored,) = store.list_objects(settings.namespace, recursive=True)
    store.put_object(settings.namespace, stored.object_name, io.BytesIO(b"evil"), 4)
    with pytest.raises(BlobError, match="damaged"):
        list(blobs.read("lab", digest))


def test_a_store_that_does_not_answer_is_an_outage(settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = HttpUrl(f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(OutageError):
            Blobs(settings.model_copy(update={"blob_url": url})).put("lab", b"x")


def test_a_measurement_is_rebuilt_with_its_folders_and_its_part(settings, tmp_path):
    blobs, contents = Blobs(settings), {"run 1/acqu.par": b"a", "run 1/µ/data.2d": b"b"}
    files = [RawFile(name=n, sha256=blobs.put("lab", c), size_bytes=1) for n, c in contents.items()]
    listed = Manifest(path="run 1", files=files, part="third")
    source = blobs.restore("lab", blobs.put("lab", listed.model_dump_json().encode()), tmp_path)
    assert (source.path, source.part) == (tmp_path / "run 1", "third")
    assert {str(f.relative_to(tmp_path)): f.read_bytes() for f in source.files} == contents


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "a//b", ".", "", "a\x00", "ä" * 200])
def test_a_name_that_could_leave_the_folder_or_not_be_written_is_refused(name):
    with pytest.raises(ValidationError):
        manifest(name, name)


@pytest.mark.parametrize("listing", [("a", "a", "a"), ("a", "a", "a/b"), ("b", "a"), ("a",)])
def test_a_manifest_that_is_no_tree_of_files_is_refused(listing):
    with pytest.raises(ValidationError):
        manifest(*listing)
