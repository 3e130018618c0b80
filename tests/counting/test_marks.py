"""A lab's marks reach the right image, and stay on its cells."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

from cellwarden.assay import Refusal
from cellwarden.counting.marks import MarkedFile, find_marked, read_marks
from cellwarden.errors import InputError
from cellwarden.images import Picture, read_image
from tests.images.scenes import CENTRES, SHAPE, distances, grey, labels, saved, tinted

PICTURE = Picture(grey())


def paired(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return find_marked(folder)


def marks(path, picture=PICTURE, kind="dots"):
    found = read_marks(MarkedFile("a", None, path, path, kind), picture)
    return found if kind == "dots" else found.centres


def table(tmp_path, header, row, points=CENTRES, footer=""):
    rows = [row.format(n=n, x=x, y=y) for n, (x, y) in enumerate(points, 1)]
    (tmp_path / "a.csv").write_text("\n".join([header, *rows, footer]), encoding="utf-8")
    return tmp_path / "a.csv"


def assert_on_cells(points, centres=CENTRES):
    assert_allclose(sorted(np.rint(points).tolist()), sorted(centres.tolist()))


@pytest.mark.parametrize(
    ("image", "mark"),
    [
        ("Images/a1.TIF", "MASKS/A1.png"),
        ("images/a1.ome.tif", "masks/a1_mask.tif"),
        ("images/a1.png", "masks/a1_cp_masks.png"),
        ("images/a1.png", "dots/a1.png.csv"),
        ("images/a1_img.png", "masks/a1-label.png"),
        ("images/img_01.png", "masks/mask_01.png"),
        ("images/001cell.png", "dots/001dots.png"),
        ("images/caf\u00e9.png", "dots/cafe\u0301.xlsx"),
        ("images/chip/a1.png", "masks/a1.png"),
    ],
)
def test_marks_find_their_image_by_name(tmp_path, image, mark):
    [found] = paired(tmp_path, image, mark)
    assert (found.image, found.marks) == (tmp_path / image, tmp_path / mark)


def test_subfolders_are_groups(tmp_path):
    names = [f"{part}/{day}/a.png" for part in ("images", "masks") for day in ("mon", "tue")]
    found = paired(tmp_path, *names, "images/b.png", "dots/b.csv", "dots/README.txt")
    assert [(each.name, each.group, each.marks.parent.name) for each in found] == [
        ("b", None, "dots"),
        ("mon/a", "mon", "mon"),
        ("tue/a", "tue", "tue"),
    ]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["images/a.png"], "images/ beside masks/ or dots/"),
        (["images/a.txt", "masks/a.png"], "holds no TIFF"),
        (["images/a.png", "images/b.png", "masks/a.png"], "b.png: the image has no marks"),
        (["images/a.png", "masks/a.png", "masks/b.png"], "b.png: no image has this name"),
        (["images/a.png", "masks/a.png", "masks/a_mask.png"], "both a.png and a_mask.png"),
        (["images/a.png", "images/a.tif", "masks/a.png"], "several images have this name"),
    ],
)
def test_a_file_without_one_partner_is_refused(tmp_path, names, cause):
    assert any(cause in str(f) for f in paired(tmp_path, *names) if isinstance(f, Refusal))


@pytest.mark.parametrize(
    ("header", "row", "footer"),
    [
        (" ,Area,Mean,X,Y", "{n},0,200,{x}.2,{y}.2", "Mean,0,200,61,50\nSD,0,0,33,25"),
        ("index,axis-0,axis-1", "{n},{y},{x}", ""),
        ("index,axis-0,axis-1,axis-2", "{n},0,{y},{x}", ""),
        ("y (px);x (px)", "{y},1;{x},1", ""),
        ("x,y", "{x},{y}\n{x},{y}", ""),
        ("", "{x}\t{y}", ""),
    ],
)
def test_a_table_gives_its_dots(tmp_path, header, row, footer):
    assert_on_cells(marks(table(tmp_path, header, row, footer=footer)))


@pytest.mark.parametrize("header", ["", "x,y", "index,axis-0,axis-1"])
def test_an_empty_table_marks_an_empty_image(tmp_path, header):
    assert marks(table(tmp_path, header, "", points=[])).shape == (0, 2)


@pytest.mark.parametrize("header", ["X,Y", "Centroid X µm,Centroid Y µm"])
@pytest.mark.parametrize("um_per_px", [0.3, 2.5])
def test_microns_are_converted_or_refused(tmp_path, header, um_per_px):
    path = table(tmp_path, header, "{x:.2f},{y:.2f}", CENTRES * um_per_px)
    assert_on_cells(marks(path, replace(PICTURE, um_per_px=um_per_px)))
    with pytest.raises(InputError, match=r"in dots/a\.csv, .* in pixels"):
        marks(path)


def test_pixels_stay_pixels_on_a_calibrated_image(tmp_path):
    assert_on_cells(marks(table(tmp_path, "x,y", "{x},{y}"), replace(PICTURE, um_per_px=1.6)))


@pytest.mark.parametrize(
    ("header", "row", "footer", "cause"),
    [
        ("x,y", "{x},{y}", "170,5", "x = 170, y = 5 lies outside the image's 160 × 120"),
        ("x,y", "{x},{y}", "17,", "line 14 does not give both"),
        ("x,y", "{x} px,{y} px", "", "hold no numbers"),
        ("", "{y},{x}", "", "x and y swapped"),
        ("", "{n},{x},{y}", "", "no columns are headed x and y"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, header, row, footer, cause):
    with pytest.raises(InputError, match=cause):
        marks(table(tmp_path, header, row, footer=footer))


def test_a_fiji_table_that_gathered_two_images_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text(" ,Label,X,Y\n1,a.tif:0001,20,30\n2,b.tif,40,50\n")
    with pytest.raises(InputError, match="dots of 2 images"):
        marks(path)


def test_dots_may_be_drawn(tmp_path):
    nearest = distances().min(axis=2)
    painted = tinted(grey(), (1, 1, 1))
    painted[nearest < 3] = 255, 0, 0
    drawings = {
        "pixels.png": (nearest == 0).astype(np.uint8),
        "numbered.png": labels() * (nearest == 0),
        "black.png": nearest > 2,
        "density.tif": cv2.GaussianBlur((nearest == 0).astype(np.float32), (7, 7), 1),
        "painted.png": painted,
        "painted.jpg": painted,
    }
    for name, drawing in drawings.items():
        assert_on_cells(marks(saved(tmp_path / name, drawing)))
    assert marks(saved(tmp_path / "none.png", np.zeros(SHAPE, np.uint8))).shape == (0, 2)
    with pytest.raises(InputError, match="not dots"):
        marks(saved(tmp_path / "copy.png", grey()))


def test_a_mask_must_have_the_images_size_and_its_cells_shapes(tmp_path):
    with pytest.raises(InputError, match="80 × 60 pixels but the image 160 × 120"):
        marks(saved(tmp_path / "a.png", labels()[::2, ::2]), kind="masks")
    with pytest.raises(InputError, match="move dots to dots/"):
        marks(saved(tmp_path / "a.png", distances().min(axis=2) == 0), kind="masks")


@pytest.mark.parametrize("orientation", range(2, 9))
def test_marks_stay_on_their_cells_whether_or_not_their_program_turned_the_image(
    tmp_path, orientation
):
    picture = read_image(saved(tmp_path / "a.jpg", grey(), orientation))
    with Image.open(saved(tmp_path / "tagged.png", labels(), orientation)) as tagged:
        shown = np.asarray(ImageOps.exif_transpose(tagged))
    centres = np.array([np.argwhere(shown == n).mean(axis=0)[::-1] for n in range(1, 13)])
    for name, mask in {"stored.png": labels(), "shown.png": shown}.items():
        assert_on_cells(marks(saved(tmp_path / name, mask), picture, "masks"), centres)
        assert_on_cells(marks(tmp_path / name, picture), centres)
    assert_on_cells(marks(tmp_path / "tagged.png", picture, "masks"), centres)
    for points in (CENTRES, centres):
        assert_on_cells(marks(table(tmp_path, "x,y", "{x},{y}", points), picture), centres)
