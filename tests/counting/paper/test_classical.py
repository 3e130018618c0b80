import csv
import io
import zipfile

import cv2
import numpy as np
import pytest

from cellwarden.counting.paper.classical import contours, watershed


@pytest.mark.parametrize(("name", "every"), [("dsb2018", 30), ("deepflash", 17)])
def test_counts_are_those_listed_with_the_real_images(mr_data, name, every):
    with zipfile.ZipFile(mr_data.parent / "count" / name / f"{name}.zip") as archive:
        rows = csv.DictReader(io.StringIO(archive.read("index.csv").decode()))
        for row in [row for row in rows if row.get("split") != "test"][::every]:
            stored = np.frombuffer(archive.read(f"images/{row['name']}.png"), np.uint8)
            pixels = cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE)
            assert contours(pixels).max() == int(row["otsu_contours"])
            assert watershed(pixels).max() == int(row["watershed"])


def test_watershed_cuts_two_discs_at_their_waist_and_contours_does_not():
    y, x = np.mgrid[:40, :64]
    pixels = 200 * ((np.hypot(x - 22, y - 20) < 12) | (np.hypot(x - 41, y - 20) < 12))
    whole = contours(pixels)
    assert whole.max() == 1
    assert np.array_equal(watershed(pixels), whole * np.where(x < 32, 1, 2))


@pytest.mark.parametrize("method", [contours, watershed])
def test_an_even_image_has_no_cells(method):
    assert not method(np.full((30, 30), 7, np.uint16)).any()
