"""Which plane of a stack, and which colour, shows the cells."""

import tracemalloc

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw

from cellwarden.errors import InputError
from cellwarden.images import ImageOptions, read_image
from tests.images.scenes import CENTRES, OTHERS, SHAPE, grey, saved, tinted

CELLS, DEAD = grey(), grey(OTHERS, seed=1)
NOISE = [grey(CENTRES[:0], seed) for seed in range(2, 5)]
DEPTHS = np.stack([grey(CENTRES[z::3], z) for z in range(3)])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def read(path, **options):
    return read_image(path, ImageOptions(**options)).pixels


@pytest.mark.parametrize(
    "settings", [{"ome": True}, {"imagej": True}, {"imagej": True, "truncate": True}, {}]
)
def test_three_depths_are_projected_and_not_taken_for_colours(path, settings):
    look = {"photometric": "minisblack", "metadata": {"axes": "ZYX"}}
    tifffile.imwrite(path, DEPTHS, **look, **settings)
    picture = read_image(path)
    assert_array_equal(picture.pixels, DEPTHS.max(axis=0))
    assert "3 planes" in picture.notes[0]


def test_a_deep_stack_is_never_in_memory_at_once(path):
    tifffile.imwrite(path, np.tile(CELLS, (60, 3, 3)), imagej=True, metadata={"axes": "ZYX"})
    read(path)
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 5


@pytest.mark.parametrize("way", ["shaped", "bare", "appended"])
def test_unlabelled_pages_need_an_option(path, way):
    if way == "appended":
        for plane in DEPTHS:
            tifffile.imwrite(path, plane, append=True)
    else:
        tifffile.imwrite(path, DEPTHS, photometric="minisblack", shaped=way == "shaped")
    with pytest.raises(InputError, match=r"--axes ZYX .* --frame or --channel, from 1 to 3"):
        read(path)
    assert_array_equal(read(path, axes="ZYX"), DEPTHS.max(axis=0))
    assert_array_equal(read(path, axes="z"), DEPTHS.max(axis=0))
    assert_array_equal(read(path, frame=2), DEPTHS[1])
    assert_array_equal(read(path, channel=3), DEPTHS[2])
    with pytest.raises(InputError, match="does not fit the file's 3 × 120 × 160"):
        read(path, axes="ZCYX")


def test_a_time_series_needs_a_frame(path):
    movie = np.stack([np.stack([DEPTHS, DEPTHS // 2], axis=1), np.stack([DEPTHS // 3] * 2, axis=1)])
    tifffile.imwrite(path, movie, imagej=True, metadata={"axes": "TZCYX"})
    with pytest.raises(InputError, match="--frame, from 1 to 2"):
        read(path)
    with pytest.raises(InputError, match="no frame 3"):
        read(path, frame=3)
    assert_array_equal(read(path, frame=1, channel=2), DEPTHS.max(axis=0) // 2)
    assert_array_equal(read(path, frame=2), DEPTHS.max(axis=0) // 3)


def test_channels_that_were_saved_as_columns_are_not_taken_for_an_image(path):
    tifffile.imwrite(path, np.dstack([NOISE[0], CELLS]))
    with pytest.raises(InputError, match="such as YXC"):
        read(path)
    assert_array_equal(read(path, axes="YXC"), CELLS)


def test_depths_that_were_saved_as_colours_can_be_projected(path):
    tifffile.imwrite(path, DEPTHS, photometric="rgb", planarconfig="separate")
    with pytest.raises(InputError, match="--channel"):
        read(path)
    assert_array_equal(read(path, axes="ZYX"), DEPTHS.max(axis=0))


def test_the_axes_of_stacks_leave_a_plain_image_alone(tmp_path):
    for pixels in (CELLS, tinted(CELLS, (0, 1, 0))):
        assert_array_equal(read(saved(tmp_path / "a.png", pixels), axes="ZYX"), CELLS)


def test_several_lit_channels_need_an_option(path):
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "Calcein", "EthD-1"]}}
    tifffile.imwrite(path, np.stack([NOISE[0], CELLS, DEAD]), ome=True, metadata=names)
    with pytest.raises(InputError, match=r"--channel 2 \(Calcein\) or 3 \(EthD-1\)"):
        read(path)
    assert_array_equal(read(path, channel="calcein"), CELLS)
    assert_array_equal(read(path, channel="3"), DEAD)
    with pytest.raises(InputError, match=r"no channel 0; give --channel 1 \(DAPI\), 2"):
        read(path, channel="0")


def test_one_faint_cell_lights_a_channel(path):
    faint = grey(OTHERS[:1]) // 16 + NOISE[2]
    tifffile.imwrite(path, np.stack([*NOISE[:2], faint]), imagej=True, metadata={"axes": "CYX"})
    assert_array_equal(read(path), faint)


def test_a_fourth_stain_is_not_taken_for_alpha(path):
    tifffile.imwrite(path, np.dstack([*NOISE, CELLS]), photometric="rgb")
    assert_array_equal(read(path), CELLS)
    tifffile.imwrite(path, np.dstack([*NOISE[:2], DEAD, CELLS]), photometric="rgb")
    with pytest.raises(InputError, match=r"--channel 3 \(blue\) or 4"):
        read(path)


def test_thumbnails_and_pyramids_are_passed_over(path):
    with tifffile.TiffWriter(path, shaped=False) as tiff:
        tiff.write(tinted(CELLS[::8, ::8], (1, 1, 1)), subfiletype=1)
        tiff.write(CELLS, subifds=1)
        tiff.write(CELLS[::2, ::2], subfiletype=1)
        tiff.write(CELLS[::4, ::4])
    assert_array_equal(read(path), CELLS)


def test_one_file_of_an_ome_set_gives_its_own_plane(tmp_path):
    parts = "".join(
        f'<TiffData FirstC="{c}" PlaneCount="1"><UUID FileName="{c}.tif">u{c}</UUID></TiffData>'
        for c in range(2)
    )
    for c, plane in enumerate((CELLS, DEAD)):
        header = (
            f'<?xml version="1.0"?><OME UUID="u{c}"><Image><Pixels DimensionOrder="XYCZT" '
            f'Type="uint8" SizeX="160" SizeY="120" SizeC="2" SizeZ="1" SizeT="1">{parts}'
            "</Pixels></Image></OME>"
        )
        tifffile.imwrite(tmp_path / f"{c}.tif", plane, description=header, metadata=None)
    assert_array_equal(read(tmp_path / "0.tif"), CELLS)
    assert_array_equal(read(tmp_path / "1.tif"), DEAD)


@pytest.mark.parametrize(
    "colour", [(0, 1, 0), (1, 0, 0), (0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 0.5, 0), (0.2, 1, 0.3)]
)
def test_one_stain_in_any_colour_needs_no_option(tmp_path, colour):
    pixels = tinted(CELLS, colour)
    assert_array_equal(read(saved(tmp_path / "a.png", pixels)), CELLS)
    lossy = read(saved(tmp_path / "a.jpg", pixels, quality=70))
    assert np.abs(lossy - CELLS.astype(int)).mean() < 9


def test_a_green_jpeg_is_read_more_truly_than_its_green_plane(tmp_path):
    path = saved(tmp_path / "a.jpg", tinted(CELLS, (0, 1, 0)), quality=90)
    with Image.open(path) as image:
        green = np.asarray(image)[..., 1]
    assert np.std(read(path) - CELLS.astype(int)) < 0.9 * np.std(green - CELLS.astype(int))


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_two_stains_need_an_option_and_noise_does_not(tmp_path, name):
    path = saved(tmp_path / name, np.dstack([DEAD, CELLS, NOISE[0]]))
    with pytest.raises(InputError, match="--channel red, green or blue, or grey"):
        read(path)
    assert np.corrcoef(read(path, channel="Red").ravel(), DEAD.ravel())[0, 1] > 0.9
    assert read(saved(path, np.dstack(NOISE))).max() < 30
    assert read(saved(path, np.zeros((*SHAPE, 3), np.uint8))).max() == 0


def test_a_rare_or_faint_second_stain_is_not_overlooked(tmp_path):
    rare = np.pad(grey(OTHERS[:1]), ((0, 120), (0, 160)), constant_values=12)
    for red, green in [(np.tile(CELLS, (2, 2)), rare), (DEAD, CELLS // 12)]:
        with pytest.raises(InputError, match="several colours"):
            read(saved(tmp_path / "a.png", np.dstack([red, green, red * 0])))


def _captioned(pixels, ink):
    image = Image.fromarray(pixels)
    draw = ImageDraw.Draw(image)
    draw.rectangle((110, 112, 150, 115), fill=ink)
    draw.text((114, 98), "50 um", fill=ink)
    return image


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_white_scale_bar_is_left_out_but_a_burnt_out_cell_is_not(tmp_path, name):
    pixels = tinted(CELLS, (0, 1, 0))
    x, y = CENTRES[0]
    pixels[y - 2 : y + 3, x - 2 : x + 3] = 255
    picture = read_image(saved(tmp_path / name, _captioned(pixels, "white"), quality=90))
    assert picture.pixels[97:, 108:].max() < 50
    assert picture.pixels[CENTRES[:, 1], CENTRES[:, 0]].min() > 180
    assert "scale bar" in picture.notes[-1]


@pytest.mark.parametrize("ink", ["red", "lime", "yellow"])
def test_a_coloured_scale_bar_does_not_hide_grey_cells(tmp_path, ink):
    path = saved(tmp_path / "a.png", _captioned(tinted(CELLS, (1, 1, 1)), ink))
    assert_array_equal(read(path)[:95], CELLS[:95])


def test_tinted_transmitted_light_is_read_as_brightness(tmp_path):
    pixels = 230 - np.dstack([CELLS, np.maximum(CELLS, DEAD), DEAD // 2])
    expected = np.asarray(Image.fromarray(pixels).convert("L")).astype(int)
    assert np.abs(read(saved(tmp_path / "a.png", pixels)) - expected).max() <= 1
