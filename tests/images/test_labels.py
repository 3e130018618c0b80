"""Masks as people save them, label images, and pictures to look at."""

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage

from cellwarden.errors import InputError
from cellwarden.images import overlay, preview, read_labels, write_labels
from cellwarden.images.patches import patches
from tests.images.scenes import CENTRES, OTHERS, glow, grey, labels, saved

LABELS = labels()
INSIDE = (LABELS > 0).astype(np.uint8)
COLOURS = np.array([(0, 0, 0), *[(255, 0, 0), (0, 90, 200), (0, 90, 201)] * 4], np.uint8)


def _paletted(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(colours.tobytes())
    return image


def same_cells(found, expected):
    pairs = set(zip(found.ravel().tolist(), expected.ravel().tolist(), strict=True))
    counts = {len(pairs), len(np.unique(found)), len(np.unique(expected))}
    return len(counts) == 1 and np.array_equal(found > 0, expected > 0)


MASKS = {
    "8 bits.png": LABELS,
    "16 bits.png": LABELS * np.uint16(5000),
    "32 bits.tif": LABELS * np.int32(10**8),
    "floats.tif": LABELS.astype(np.float32),
    "palette.png": _paletted(LABELS, COLOURS),
    "palette.tif": _paletted(LABELS, COLOURS),
    "palette with black last.png": _paletted(12 - LABELS, COLOURS[::-1]),
    "repeated colours.png": COLOURS[LABELS],
    "colours on white.png": COLOURS[LABELS] | (1 - INSIDE[..., None]) * 255,
    "colours on a clear layer.png": np.dstack([COLOURS[LABELS] | 1, INSIDE * 128]),
    "black on a clear layer.png": np.dstack([INSIDE * 0, INSIDE * 255]),
    "ones.png": INSIDE,
    "one bit.tif": LABELS > 0,
    "white.png": np.dstack([INSIDE * 255] * 3),
    "black on white.png": 255 - INSIDE * 255,
    "white.jpg": INSIDE * 255,
}


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_gives_the_same_cells_however_it_is_saved(tmp_path, name):
    assert same_cells(read_labels(saved(tmp_path / name, MASKS[name])), LABELS)


def test_soft_edges_are_not_cells(tmp_path):
    for name, sharp in {"white.png": INSIDE * 255, "colours.png": COLOURS[LABELS]}.items():
        soft = cv2.resize(
            cv2.GaussianBlur(np.repeat(sharp, 4, 0).repeat(4, 1), (3, 3), 0), None, fx=0.7, fy=0.7
        )
        assert len(np.unique(read_labels(saved(tmp_path / name, soft)))) == 13


def test_touching_cells_stay_apart_and_a_half_hidden_cell_stays_one(tmp_path):
    mask = np.zeros((20, 30), np.uint8)
    mask[5:15, 5:25], mask[3:17, 12:18] = 1, 2
    assert_array_equal(read_labels(saved(tmp_path / "a.png", mask)), mask)


def test_one_large_cell_is_not_taken_for_the_background(tmp_path):
    mask = np.pad(np.ones((18, 18), np.uint8), 1)
    assert_array_equal(read_labels(saved(tmp_path / "a.png", mask)), mask)
    assert not read_labels(saved(tmp_path / "a.png", mask * 0)).any()


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (grey(), "photograph"),
        (glow(), "fractions"),
        (INSIDE * 2 - cv2.erode(INSIDE, np.ones((5, 5))), "classes"),
        (np.stack([LABELS] * 2), "stack"),
    ],
)
def test_what_is_no_mask_is_refused(tmp_path, pixels, cause):
    tifffile.imwrite(tmp_path / "a.tif", pixels)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "a.tif")


@given(arrays(np.uint8, (7, 9), elements=integers(0, 3)))
def test_patches_are_scipys_pieces_of_each_value(coarse):
    values = coarse.repeat(2, 0).repeat(2, 1)
    expected = sum((ndimage.label(values == v)[0] * 4 + v) * (values == v) for v in (1, 2, 3))
    assert same_cells(patches(values), expected)


@pytest.mark.parametrize(("side", "kind"), [(3, np.uint16), (320, np.int32)])
def test_a_label_image_holds_every_cell(tmp_path, side, kind):
    many = np.kron(np.arange(side**2).reshape(side, side) + 1, np.pad(np.ones((2, 2), int), (0, 1)))
    write_labels(tmp_path / "a.tif", many)
    with Image.open(tmp_path / "a.tif") as image:
        assert_array_equal(np.asarray(image), many.astype(kind), strict=True)
    assert_array_equal(read_labels(tmp_path / "a.tif"), many)


def test_a_preview_shows_few_cells_at_any_offset_and_keeps_noise_dark():
    (x, y), few = OTHERS[0], glow(OTHERS[:1])
    shown = preview((few * 4000 + 32768).astype(np.uint16), 80)
    assert (shown.shape, shown.dtype) == ((60, 80), np.uint8)
    assert shown[y // 2, x // 2] > 240
    assert np.median(shown) < 20
    assert np.median(preview(glow(CENTRES[:0]), 999)) < 60
    assert not preview(np.full((5, 5), 7, np.int32), 2).any()


def test_an_outline_follows_its_image_when_that_is_shrunk():
    square = np.array([(1, 1), (19, 1), (19, 10), (1, 10)])
    drawn = overlay(np.zeros((9, 9), np.uint8), [square], scale=1 / 3, colour=(255, 0, 0))
    assert drawn[[0, 3, 2, 2], [3, 3, 0, 6], 0].min() > 200
    assert not drawn[5:].any()
    assert not drawn[..., 1:].any()
