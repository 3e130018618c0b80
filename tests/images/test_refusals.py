"""A file that cannot be trusted is refused with its cause, and nothing is printed."""

import io
import struct
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from cellwarden.errors import InputError
from cellwarden.images import read_image, read_labels
from tests.images.scenes import grey, tinted

GREY = grey()[:48, :64]


def _pillow(pixels, kind, **options):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def _tiff(pixels, **options):
    tifffile.imwrite(buffer := io.BytesIO(), pixels, **options)
    return buffer.getvalue()


STACK = np.stack([GREY] * 5)
FILES = {
    "png": _pillow(GREY, "PNG"),
    "jpeg": _pillow(tinted(GREY, (0, 1, 0)), "JPEG"),
    "progressive": _pillow(GREY, "JPEG", progressive=True),
    "jpeg with a thumbnail": _pillow(GREY, "JPEG", comment=_pillow(GREY[:8, :8], "JPEG")),
    "tiff": _tiff(GREY),
    "tiff with its tags last": _pillow(GREY, "TIFF", compression="tiff_lzw"),
    "imagej": _tiff(STACK, imagej=True, metadata={"axes": "ZYX"}),
    "imagej in one page": _tiff(STACK, imagej=True, truncate=True, metadata={"axes": "ZYX"}),
    "ome": _tiff(STACK, ome=True, compression="zlib", metadata={"axes": "ZYX"}),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_is_cut_anywhere_is_refused(tmp_path, capfd, kind):
    path, whole = tmp_path / "a", FILES[kind]
    path.write_bytes(whole)
    assert read_image(path).pixels.shape == GREY.shape
    for length in np.linspace(8, len(whole) - 40, 25, dtype=int):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated"):
            read_image(path)
    assert capfd.readouterr() == ("", "")


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    kind=st.sampled_from(list(FILES)),
    changes=st.dictionaries(st.integers(0, 300), st.integers(0, 255), min_size=1, max_size=3),
)
def test_a_damaged_header_gives_an_image_or_a_refusal(tmp_path, kind, changes):
    data = bytearray(FILES[kind])
    for place, value in changes.items():
        data[place] = value
    (tmp_path / "a").write_bytes(data)
    with suppress(InputError):
        assert read_image(tmp_path / "a").pixels.ndim == 2


def test_an_oversized_image_is_refused_by_its_header(tmp_path):
    png, jpeg = bytearray(FILES["png"]), bytearray(FILES["jpeg"])
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    with tifffile.TiffFile(tiff := io.BytesIO(FILES["tiff"])) as opened:
        for tag in ("ImageWidth", "ImageLength"):
            opened.pages.first.tags[tag].overwrite(60_000)
    for data in (png, jpeg, tiff.getvalue()):
        (tmp_path / "a").write_bytes(data)
        with pytest.raises(InputError, match="60,000 × 60,000 pixels is past the limit"):
            read_image(tmp_path / "a")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (bytes(100), "never written"),
        (b"ZISRAWFILE", "not a TIFF, PNG or JPEG"),
        (imagecodecs.jpeg8_encode(GREY.astype(np.uint16), bitspersample=12), "more than 8 bits"),
        (_tiff(GREY.astype(np.complex64)), "not real numbers"),
        (_tiff(np.full((9, 9), np.nan)), "no pixel holds a finite number"),
        (
            _pillow(GREY, "PNG", save_all=True, append_images=[Image.new("L", (64, 48))]),
            "animation",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_image_is_named(tmp_path, data, cause):
    (tmp_path / "a.tif").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_image(tmp_path / "a.tif")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_labels(tmp_path / "a.png")
