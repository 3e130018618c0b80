"""Which files make one chip, and which spot each shows."""

import cv2
import numpy as np
import pytest

from cellwarden.assay import Source
from cellwarden.counting.chips import names
from cellwarden.counting.chips.folder import read_folder
from cellwarden.counting.declaration import ASSAY
from cellwarden.counting.options import Options
from cellwarden.errors import InputError
from cellwarden.images import write_simulated
from tests.counting.chips.drawn import drawn

PLACES = [(row + 1, column + 1) for row, column in np.ndindex(3, 4)]
OPTIONS = Options(chip="3x4")


@pytest.mark.parametrize(
    "name",
    [
        lambda r, c: f"chip7_r{r:02}c{c:02}",
        lambda r, c: f"X{c - 1}_Y{r - 1}",
        lambda r, c: f"{'ABC'[r - 1]}{c}_w2",
        lambda r, c: f"tileX{c}Y{r}",
        lambda r, c: f"scanCol{c}Row{r}",
        lambda r, c: f"C1-Y27632_x10_r{r}c{c}",
        lambda r, c: f"Well{'ABC'[r - 1]}{c:02}_Seq{3 * (c - 1) + r - 1:04}",
        lambda r, c: f"{'ABC'[r - 1]} - {c}(fld 1)",
        lambda r, c: f"2024-05-01 {r}-{c}",
        lambda r, c: f"spot {4 * (r - 1) + c}",
        lambda r, c: f"img{4 * (r - 1) + c - 1:04}",
    ],
)
def test_a_scanners_names_place_the_spots_and_a_gap_shifts_none(name):
    expected = {name(*place): place for place in PLACES if place != (2, 2)}
    assert names.place(sorted(expected), (3, 4)).places == expected


def test_names_may_say_that_the_chip_lies_turned():
    assert names.place([f"r{c}c{r}" for r, c in PLACES], (3, 4)).layout == (4, 3)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["left", "right"], "do not tell"),
        (["r1c1", "r5c9"], "reach row 5 and column 9"),
        (["r1c1", "r1c1"], "two images are named"),
        (["r1c1_blue", "r1c1_green"], "show one spot"),
        (["C1-r1c1", "C1-r1c2", "C2-r1c1", "C2-r1c2"], "show one spot"),
    ],
)
def test_names_that_could_misplace_a_spot_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        names.place(given, (3, 4))


def write(folder, count, layout, **look):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"scan {number + 1}.png" for number in range(count)]
    for seed, path in enumerate(paths):
        cv2.imwrite(path, drawn(layout, seed=seed, **look).pixels)
    return paths


@pytest.mark.parametrize("count", [2, 12])
def test_stitched_scans_stay_apart_even_if_there_are_as_many_as_spots(tmp_path, count):
    paths = write(tmp_path / "Monday", count, (3, 4))
    assert [source.path for source in ASSAY.find(tmp_path, OPTIONS)] == paths


@pytest.mark.parametrize("pitch", [(128, 128), (256, 128)])
def test_each_folder_of_spots_is_one_chip(tmp_path, pitch):
    chips = {tmp_path / name: None for name in ("a", "b")}
    expected = [Source(f, tuple(write(f, 12, (1, 1), pitch=pitch, cells=30))) for f in chips]
    assert list(ASSAY.find(tmp_path, OPTIONS)) == expected


def test_broken_first_spots_do_not_break_up_a_folder(tmp_path):
    for path in write(tmp_path, 6, (1, 1), pitch=(128, 128), cells=30)[:3]:
        path.write_bytes(b"")
    assert [source.path for source in ASSAY.find(tmp_path, OPTIONS)] == [tmp_path]


def test_stitched_scans_that_cannot_be_read_each_get_their_own_cause(tmp_path):
    cut, huge = write(tmp_path, 2, (3, 4))
    cut.write_bytes(cut.read_bytes()[:2000])
    jpeg = cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tobytes()
    huge.write_bytes(jpeg.replace(b"\x08\0\x08\0\x08", b"\x08\xf0\0\xf0\0"))
    found = ASSAY.find(tmp_path, OPTIONS)
    for source, cause in zip(found, ("truncated", "61,?440"), strict=True):
        with pytest.raises(InputError, match=cause):
            ASSAY.analyse(source, OPTIONS)


@pytest.mark.parametrize(
    ("kind", "um_per_px", "trait"), [(np.uint8, 1, "bit depth"), (np.uint16, 2, "pixel size")]
)
def test_a_spot_unlike_the_rest_is_named_and_sets_no_ceiling(tmp_path, kind, um_per_px, trait):
    paths = [tmp_path / f"{number}.tif" for number in (1, 2, 3)]
    for path in paths[:2]:
        write_simulated(path, np.eye(8, dtype=np.uint16) * 3000, um_per_px=1)
    write_simulated(paths[2], np.eye(8, dtype=kind) * 255, um_per_px=um_per_px)
    folder = read_folder(Source(tmp_path, paths), (1, 3), OPTIONS)
    [note] = folder.notes
    assert f"{trait} of 3.tif differs" in note
    assert folder.ceiling is None
