"""One picture reads the same however it was saved."""

import os
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from cellwarden.images import ImageOptions, find_images, read_image, write_simulated
from tests.images.scenes import glow, grey, saved, tinted

GREY = grey()
DEEP = (glow() * 4000).astype(np.uint16)


@pytest.mark.parametrize(
    ("pixels", "settings"),
    [
        (GREY, {}),
        (DEEP, {"compression": "lzw", "predictor": True}),
        (DEEP, {"bigtiff": True, "byteorder": ">"}),
        (DEEP, {"tile": (32, 32), "compression": "zstd"}),
        (DEEP, {"bitspersample": 12}),
        (DEEP, {"ome": True}),
        (DEEP, {"imagej": True}),
        (DEEP[None, :, :, None], {}),
        (DEEP.astype(np.int16) - 2000, {}),
        (DEEP.astype(np.uint32) << 12, {}),
        (glow().astype(np.float32), {}),
        (glow(), {}),
    ],
)
def test_a_tiff_keeps_its_values_and_type(tmp_path, pixels, settings):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **settings)
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, pixels.squeeze(), strict=True)


@pytest.mark.parametrize("pixels", [GREY, DEEP])
@pytest.mark.parametrize("layout", ["grey", "grey and alpha", "rgb", "rgba"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_grey_is_grey_in_any_layout(tmp_path, pixels, layout, suffix):
    opaque = [np.full_like(pixels, np.iinfo(pixels.dtype).max)] * layout.endswith("a")
    stored = np.dstack([pixels] * (3 if "rgb" in layout else 1) + opaque).squeeze()
    path = tmp_path / f"a{suffix}"
    if suffix == ".png":
        path.write_bytes(imagecodecs.png_encode(stored))
    else:
        look = "rgb" if "rgb" in layout else "minisblack"
        tifffile.imwrite(path, stored, photometric=look, extrasamples=[2] * len(opaque))
    assert_array_equal(read_image(path).pixels, pixels, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_palette_gives_its_colours_and_not_its_indices(tmp_path, suffix):
    shades = np.random.default_rng(0).permutation(256).astype(np.uint8)
    image = Image.fromarray(shades.argsort().astype(np.uint8)[GREY])
    image.putpalette(np.repeat(shades, 3).tobytes())
    assert_array_equal(read_image(saved(tmp_path / f"a{suffix}", image)).pixels, GREY)


def test_imagej_keeps_intensities_under_a_look_up_table(tmp_path):
    fire = (np.clip(3 * np.arange(256) - np.array([[0], [255], [510]]), 0, 255) * 257).astype("u2")
    tifffile.imwrite(tmp_path / "a.tif", GREY, imagej=True, colormap=fire)
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, GREY)


def test_a_deep_image_keeps_its_depth_under_a_palette(tmp_path):
    green = np.outer([0, 1, 0], np.arange(2**16)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", DEEP, photometric="palette", colormap=green)
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, DEEP)


def test_an_overview_lends_the_image_neither_its_pixel_size_nor_its_channels(tmp_path):
    own = {"axes": "CYX", "PhysicalSizeX": 0.5, "Channel": {"Name": ["DAPI", "Calcein"]}}
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(GREY[::4, ::4], metadata={"PhysicalSizeX": 2})
        tiff.write(np.stack([DEEP[::-1], DEEP]), metadata=own)
    picture = read_image(tmp_path / "a.ome.tif", ImageOptions(channel="Calcein"))
    assert_array_equal(picture.pixels, DEEP)
    assert picture.um_per_px == 0.5


def test_white_is_the_highest_value_even_where_the_file_stores_it_as_zero(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 65535 - DEEP, photometric="miniswhite")
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, DEEP)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_one_bit_is_black_and_white(tmp_path, suffix):
    path = saved(tmp_path / f"a{suffix}", GREY > 100)
    assert_array_equal(read_image(path).pixels, (GREY > 100) * 255)


def test_what_is_transparent_is_black(tmp_path):
    shown = np.indices(GREY.shape)[1] < 120
    path = saved(tmp_path / "a.png", np.dstack([GREY | ~shown * 255, shown * 255]).astype("u1"))
    assert_array_equal(read_image(path).pixels, GREY * shown)


@pytest.mark.parametrize(
    ("mode", "name", "settings"),
    [
        ("L", "a.jpg", {}),
        ("RGB", "a.jpg", {"progressive": True}),
        ("CMYK", "a.jpg", {}),
        ("RGB", "a.tif", {"compression": "jpeg"}),
    ],
)
def test_jpeg_is_close_to_what_was_saved(tmp_path, mode, name, settings):
    path = saved(tmp_path / name, Image.fromarray(GREY).convert(mode), quality=98, **settings)
    assert_allclose(read_image(path).pixels, GREY.astype(int), atol=4)


def test_gaps_in_a_float_image_become_background(tmp_path):
    pixels = glow().astype(np.float32)
    pixels[:5], pixels[16, 15] = np.nan, np.inf
    tifffile.imwrite(tmp_path / "a.tif", pixels)
    picture = read_image(tmp_path / "a.tif")
    assert_allclose(picture.pixels[:5], 0.05, atol=0.01)
    assert np.isfinite(picture.pixels).all()
    assert "801 pixels" in picture.notes[0]


@pytest.mark.parametrize("name", ["세포 µ é #1 [a] *?%d.png", "png.tif", "none", "a\udcff.png"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_name_does_not_matter(tmp_path, name, kind):
    [source] = find_images(saved(tmp_path / name, GREY, format=kind))
    assert_array_equal(read_image(source.path).pixels, GREY)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_upright_as_pillow_shows_it(tmp_path, orientation):
    for name in ("a.jpg", "a.png"):
        with Image.open(saved(tmp_path / name, GREY, orientation)) as image:
            expected = np.asarray(ImageOps.exif_transpose(image))
        assert_array_equal(read_image(tmp_path / name).pixels, expected)
    tifffile.imwrite(tmp_path / "a.tif", GREY, extratags=[(274, "H", 1, orientation)])
    assert_array_equal(read_image(tmp_path / "a.tif").pixels, expected)


@pytest.mark.parametrize(
    ("settings", "um_per_px"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65}}, 0.65),
        ({"ome": True, "metadata": {"PhysicalSizeX": 325, "PhysicalSizeXUnit": "nm"}}, 0.325),
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "\\u00B5m"}}, 0.25),
        ({"imagej": True, "resolution": (4, 1), "metadata": {"unit": "micron"}}, 0.5),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, None),
        ({"imagej": True, "resolution": (28.35, 28.35), "metadata": {"unit": "cm"}}, None),
        ({"imagej": True, "resolution": (5000, 5000), "metadata": {"unit": "cm"}}, 2),
        ({"resolution": (5000, 5000), "resolutionunit": "centimeter"}, 2),
        ({"resolution": (25400, 25400), "resolutionunit": "inch"}, 1),
        ({"resolution": (118.11, 118.11), "resolutionunit": "centimeter"}, None),
        *(({"resolution": (dpi, dpi), "resolutionunit": "inch"}, None) for dpi in (0, 72, 96, 300)),
        ({}, None),
    ],
)
def test_a_pixel_size_comes_from_a_calibration_and_not_from_dpi(tmp_path, settings, um_per_px):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **settings)
    assert read_image(tmp_path / "a.tif").um_per_px == um_per_px
    assert read_image(tmp_path / "a.tif", ImageOptions(um_per_px=3)).um_per_px == 3


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize(("dpi", "um_per_px"), [(96, None), (12700, 2)])
def test_png_and_jpeg_may_state_a_pixel_size(tmp_path, name, dpi, um_per_px):
    picture = read_image(saved(tmp_path / name, GREY, dpi=(dpi, dpi)))
    assert (picture.um_per_px, picture.simulated) == (um_per_px, False)


def _clipped(top, offset=0, kind=np.uint16):
    return (np.minimum(glow() * 2, 1) * top + offset).astype(kind)


@pytest.mark.parametrize(
    ("pixels", "settings", "ceiling"),
    [
        (GREY, {}, 255),
        (_clipped(4095), {}, 4095),
        (_clipped(16383), {}, 16383),
        (_clipped(65535), {}, 65535),
        (_clipped(4095) << 4, {}, 65520),
        (_clipped(4095, 32768), {}, 36863),
        (_clipped(4095, -32768, np.int16), {}, -28673),
        (_clipped(4095, 100), {}, 4195),
        (_clipped(1, kind=np.float32), {}, 1),
        (DEEP, {"bitspersample": 12}, 4095),
        (DEEP, {"ome": True, "metadata": {"SignificantBits": 14}}, 16383),
        (DEEP * 10, {}, 65535),
        (DEEP, {}, None),
        (DEEP + 32768, {}, None),
        (glow(), {}, None),
    ],
)
def test_the_ceiling_is_where_the_sensor_clips(tmp_path, pixels, settings, ceiling):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **settings)
    assert read_image(tmp_path / "a.tif").ceiling == ceiling


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize("pixels", [GREY, tinted(GREY, (0, 1, 0))])
def test_a_simulated_image_says_so(tmp_path, name, pixels):
    write_simulated(tmp_path / name, pixels, um_per_px=1.61)
    picture = read_image(tmp_path / name)
    assert (picture.simulated, picture.um_per_px) == (True, 1.61)
    assert np.abs(picture.pixels - GREY.astype(int)).mean() < 3
    with Image.open(tmp_path / name) as image:
        assert np.shape(image) == pixels.shape


def test_a_folder_gives_its_images_in_natural_order(tmp_path):
    for name in ("b10.PNG", "b2.png", "a/c.tif", "._b2.png", "notes.txt", "scan.czi"):
        saved(tmp_path / name, GREY, format="PNG")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [source.name for source in find_images(tmp_path)] == ["c", "b2", "b10", "scan"]
    (tmp_path / "empty").mkdir()
    assert "holds no" in next(find_images(tmp_path / "empty")).cause
    assert "no such" in next(find_images(tmp_path / "absent")).cause


def test_a_png_is_read_in_silence_and_without_the_heavy_libraries(tmp_path):
    path = saved(tmp_path / "a.png", GREY, icc_profile=b"not a profile")
    script = (
        "import sys; from cellwarden import images; images.read_image(sys.argv[1]);"
        "print({'scipy', 'tifffile'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_real_microscopes_files_need_no_option():
    data = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not (data / "spheroid").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real images in {data}")
    last = {
        s.path.parent: s.path for part in ("flow", "spheroid") for s in find_images(data / part)
    }
    for path in [*last.values(), *data.glob("flow/**/*_000002.tif")]:
        picture = read_image(path)
        with Image.open(path) as image:
            expected = np.asarray(image if image.mode == "I;16" else image.convert("L"))
        assert np.abs(picture.pixels - expected.astype(np.int32)).mean() < 0.5, path
        assert (picture.um_per_px, picture.notes) == (None, ()), path
