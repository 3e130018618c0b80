"""The readers agree with the instrument, and with the people who labelled its images."""

import csv
import io
import re
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from tests.flow.readers.runs import found, read


def table(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode())))


@pytest.fixture(scope="module")
def protists(flow_data):
    return {source.name: read(source) for source in found(flow_data / "flowcam-protist" / "runs")}


def test_crops_are_pixel_equal_to_the_labelled_ones(flow_data, protists):
    with zipfile.ZipFile(flow_data / "flowcam-protist" / "crops.zip") as archive:
        rows = table(archive, "labels.csv")
        assert len(rows) == 2000
        crops = {
            (group, name): crop
            for group, run in protists.items()
            for name, crop in zip(run.names, run.crops, strict=True)
        }
        for row in rows:
            labelled = np.asarray(Image.open(archive.open(row["file"])))
            assert np.array_equal(crops[row["group"], row["particle_id"]], labelled), row["file"]


def test_counts_concentrations_and_sizes_are_the_instruments(protists):
    figures = [
        (len(run.crops), round(1000 / run.volume_ml), round(np.mean(run.diameters_um), 2))
        for run in protists.values()
    ]
    assert figures == [(1000, 7054, 5.60), (1000, 34448, 5.67), (1000, 51739, 6.09)]
    assert {(run.um_per_px, *run.notes) for run in protists.values()} == {(0.5544,)}


def test_a_run_without_a_summary_has_no_volume(flow_data):
    run = read(flow_data / "flowcam-morphocut", diameter="abd")
    assert (len(run.crops), run.crops[0].shape, run.volume_ml) == (506, (63, 59, 3), None)
    assert np.mean(run.diameters_um) == pytest.approx(8.9578, abs=1e-4)


def test_sixteen_bits_are_kept(flow_data):
    source = found(path := flow_data / "jurkat-ifc" / "crops.zip")[0]
    run = read(source)
    with zipfile.ZipFile(path) as archive:
        assert np.array_equal(run.crops, [Image.open(archive.open(name)) for name in run.names])
    assert (source.name, len(run.crops), run.crops[0].dtype) == ("Anaphase", 15, np.uint16)


def test_the_boxed_cells_are_cut_from_frames_that_were_not_used_in_development(flow_data):
    """A particle finds the box that holds its middle. Boxes at a frame's edge are not sought."""
    run = read(path := flow_data / "ldc-live-dead" / "frames.zip")
    with zipfile.ZipFile(path) as archive:
        rows = table(archive, "boxes.csv")
        developed = sorted({row["group"] for row in rows})[::2]
        used = {row["file"] for row in rows if row["group"] in developed}
        rows = [row for row in rows if row["file"] not in used]
        sizes = {row["file"]: Image.open(archive.open(row["file"])).size for row in rows}
    left = [re.fullmatch(r"(.*) at (\d+), (\d+)", name).groups() for name in run.names]
    left = [(file, int(x), int(y)) for file, x, y in left if file not in used]
    cut, sought, hits = len(left), Counter(), Counter()
    for row in rows:
        x0, y0, x1, y1 = (int(row[key]) for key in ("xmin", "ymin", "xmax", "ymax"))
        inside = [p for p in left if p[0] == row["file"] and x0 <= p[1] <= x1 and y0 <= p[2] <= y1]
        if inside:
            left.remove(inside[0])
        width, height = sizes[row["file"]]
        if min(x0, y0, width - x1, height - y1) > 2:
            sought[row["label"]] += 1
            hits[row["label"]] += bool(inside)
    print(f"found {dict(hits)} of {dict(sought)}; {cut - len(left)} of {cut} cut lie in a box")
    assert hits.total() / sought.total() > 0.85
    assert 1 - len(left) / cut > 0.75
