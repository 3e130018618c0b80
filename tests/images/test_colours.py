"""Pictures in colour, and the quick path, which must give what the full reader does."""

import io

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cellwarden.errors import InputError
from cellwarden.images import ImageOptions, read_pixels, read_series
from cellwarden.images.quick import plain_pixels

RGB = np.random.default_rng(0).integers(0, 256, (12, 14, 3), np.uint8)
GREY, DEEP = RGB[..., 0], RGB.astype(np.uint16) * 200
PALETTE = Image.fromarray(RGB).quantize(16)
TURNED = Image.Exif()
TURNED[274] = 6


def pillow(image, kind, **settings):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file := io.BytesIO(), kind, **settings)
    return file.getvalue()


def tiff(pixels, **settings):
    tifffile.imwrite(file := io.BytesIO(), pixels, **settings)
    return file.getvalue()


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)))


QUICK = {
    "grey PNG": (pillow(GREY, "PNG"), GREY),
    "16-bit PNG": (pillow(DEEP[..., 0], "PNG"), DEEP[..., 0]),
    "RGB PNG": (pillow(RGB, "PNG"), RGB),
    "RGBA PNG": (pillow(Image.fromarray(RGB).convert("RGBA"), "PNG"), RGB),
    "grey PNG with alpha": (pillow(Image.fromarray(GREY).convert("LA"), "PNG"), GREY),
    "palette PNG": (pillow(PALETTE, "PNG"), np.asarray(PALETTE.convert("RGB"))),
    "grey JPEG": (jpeg := pillow(GREY, "JPEG"), decoded(jpeg)),
    "progressive JPEG": (jpeg := pillow(RGB, "JPEG", progressive=True), decoded(jpeg)),
    "LZW TIFF": (tiff(RGB, compression="lzw", predictor=True), RGB),
    "big-endian TIFF": (tiff(DEEP[..., 0], byteorder=">"), DEEP[..., 0]),
    "16-bit RGB TIFF": (tiff(DEEP), DEEP),
}
FULL = {
    "deflated TIFF": (tiff(DEEP, compression="zlib"), DEEP),
    "turned PNG": (pillow(RGB, "PNG", exif=TURNED), np.rot90(RGB, -1)),
    "turned JPEG": (jpeg := pillow(GREY, "JPEG", exif=TURNED), np.rot90(decoded(jpeg), -1)),
    "turned TIFF": (tiff(RGB, extratags=[(274, 3, 1, 6)]), np.rot90(RGB, -1)),
    "inverted TIFF": (tiff(GREY, photometric="miniswhite"), 255 - GREY),
    "palette TIFF": (pillow(PALETTE, "TIFF"), np.asarray(PALETTE.convert("RGB"))),
    "planar TIFF": (tiff(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"), RGB),
    "float TIFF": (tiff(GREY / np.float32(7)), GREY / 7),
}


@pytest.mark.parametrize("kind", QUICK | FULL)
def test_both_paths_keep_colours_and_values(kind):
    content, expected = (QUICK | FULL)[kind]
    [picture], [pixels] = read_series(content, ImageOptions()), read_pixels(content, ImageOptions())
    assert_array_equal(picture.pixels, pixels, strict=True)
    assert_allclose(pixels, expected, atol=2 * ("JPEG" in kind), rtol=1e-6)
    assert (plain_pixels(content) is not None) == (kind in QUICK)


def test_a_channel_or_a_frame_can_be_chosen():
    assert_array_equal(next(read_pixels(pillow(RGB, "PNG"), ImageOptions(channel="red"))), GREY)
    series = tiff(pages := RGB.transpose(2, 0, 1), imagej=True, metadata={"axes": "TYX"})
    assert_array_equal(list(read_pixels(series, ImageOptions())), pages)
    assert_array_equal(list(read_pixels(series, ImageOptions(frame=2))), pages[1:2])


@given(st.sampled_from(list(QUICK)), st.floats(0, 0.999))
def test_a_truncated_file_is_refused(kind, share):
    content = QUICK[kind][0]
    with pytest.raises(InputError):
        list(read_pixels(content[: int(share * len(content))], ImageOptions()))


@pytest.mark.parametrize("compression", ["zlib", "packbits"])
def test_a_tiff_that_was_allocated_but_only_half_written_is_refused(compression):
    content = tiff(RGB, compression=compression)
    with pytest.raises(InputError, match="damaged"):
        list(read_pixels(content[: len(content) // 2].ljust(len(content), b"\0"), ImageOptions()))


def test_a_large_image_is_refused_from_its_header():
    with pytest.raises(InputError, match="past the limit of 25 million"):
        next(read_pixels(pillow(Image.new("1", (5001, 5000)), "PNG"), ImageOptions()))
