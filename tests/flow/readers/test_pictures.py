"""Folders and zips of particle images."""

import pickle
import zipfile

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cellwarden.errors import InputError
from cellwarden.flow.readers import ReadOptions, check_run, finding, open_run, read_crop, shelves
from cellwarden.images import write_simulated
from tests.flow.readers.runs import CROPS, edit, found, read, zipped


def saved(folder, *names):
    for name, crop in zip(names, CROPS, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(crop).save(folder / name, "TIFF" if name.endswith("tif") else "PNG")
    return folder


def disc(diameter_px, contrast, side=48):
    y, x = np.indices((side, side)) - side / 2
    edge = np.clip(diameter_px / 2 - np.hypot(x, y) + 0.5, 0, 1)
    return (120 + contrast * edge + np.random.default_rng(0).normal(0, 2, x.shape)).astype("u1")


def test_images_keep_their_colours_and_come_in_natural_order_without_litter(tmp_path):
    litter = ("__MACOSX/._p1.png", "._p1.png", "Thumbs.db", "labels.csv", "p1_mask.png")
    folder = saved(saved(tmp_path / "s", *litter), "p1.png", "p2.tif", "p10.PNG")
    (folder / "files.lst").write_text("p1.png\n")
    for path in (folder, zipped(folder)):
        run = read(path, volume_ml=0.5)
        assert_array_equal(run.crops, CROPS[:3])
        assert [name.removeprefix("s/") for name in run.names] == ["p1.png", "p2.tif", "p10.PNG"]
        assert (run.um_per_px, run.volume_ml, run.notes) == (None, 0.5, [])
        assert np.isnan(run.diameters_um).all()


def test_each_folder_of_images_is_a_run_unless_they_are_pooled(tmp_path):
    folder = saved(tmp_path / "day", "a/1.png", "a/2.png", "b/deep/1.png")
    (folder / "b" / "loop").symlink_to(folder)
    assert [source.name for source in found(folder)] == ["a", "deep"]
    (folder / "b" / "loop").unlink()
    archive = zipped(folder)
    assert [source.part for source in found(archive)] == ["day/a", "day/b/deep"]
    for path in (folder, archive):
        assert [len(read(source).crops) for source in found(path)] == [2, 1]
        assert_array_equal(read(path, pool=True).crops, CROPS[:3])


def test_a_long_run_comes_in_batches_from_a_source_without_a_path_for_each(tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "_FEW", 2)
    monkeypatch.setattr("cellwarden.flow.readers.run._BATCH", 2)
    [source] = pickle.loads(pickle.dumps(found(saved(tmp_path / "s", "1.png", "2.png", "3.png"))))
    assert (source.name, list(source.files)) == ("s", sorted(source.path.iterdir()))
    assert source.path / "2.png" in source.files
    run = open_run(source, ReadOptions())
    assert [(len(batch), run.done) for batch in run.batches()] == [(2, 1 / 3), (1, 1)]


def test_a_stack_holds_a_particle_a_page(tmp_path):
    pages = np.stack([disc(10 + page, -50) for page in range(12)])
    tifffile.imwrite(tmp_path / "all.tif", pages)
    run = read(tmp_path / "all.tif")
    assert_array_equal(run.crops, pages)
    assert run.names[11] == "all.tif#12"
    with pytest.raises(InputError, match="several images"):
        read_crop(tmp_path / "all.tif")


@pytest.mark.parametrize("contrast", [-60, -20, 80])
def test_a_diameter_is_measured_where_the_calibration_is_known(tmp_path, contrast):
    for size in (12, 20, 32):
        write_simulated(tmp_path / f"{size}.png", disc(size, contrast), um_per_px=0.5)
    run = read(tmp_path)
    assert (run.um_per_px, run.simulated) == (0.5, True)
    assert_allclose(run.diameters_um, (6, 10, 16), atol=0.6)
    assert_allclose(read(tmp_path, um_per_px=2).diameters_um, np.multiply(run.diameters_um, 4))
    for file in (tmp_path / "20.png", (tmp_path / "20.png").read_bytes()):
        assert read_crop(file).diameters_um == [run.diameters_um[1]]
    write_simulated(tmp_path / "40.png", disc(9, contrast), um_per_px=1)
    with pytest.raises(InputError, match=r"mix pixels of 0\.5 and 1"):
        read(tmp_path)


def test_a_blank_or_tiny_image_has_no_size(tmp_path):
    for side in (1, 2, 30):
        Image.new("L", (side, side), 99).save(tmp_path / f"{side}.png")
    assert read(tmp_path, um_per_px=1).diameters_um == [0, 0, 0]
    assert read(tmp_path, images="frames").crops == []


def test_a_damaged_image_is_named_or_on_request_left_out(tmp_path):
    file = saved(tmp_path, "1.png", "2.png", "3.png") / "2.png"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"in 2\.png, the file is truncated"):
        check_run(found(tmp_path)[0], ReadOptions())
    run = read(tmp_path, partial=True)
    assert (run.names, "2.png" in run.notes[0]) == (["1.png", "3.png"], True)


def test_what_holds_no_run_is_refused(tmp_path, monkeypatch):
    def cause(path):
        [refusal] = found(path)
        return refusal.cause

    assert "holds no FlowCam run" in cause(tmp_path)
    assert "no such file" in cause(tmp_path / "absent")
    folder = saved(tmp_path / "s", "1.png", "2.png")
    assert "other than Deflate" in cause(zipped(folder, zipfile.ZIP_BZIP2))
    edit(archive := zipped(folder, zipfile.ZIP_STORED), b"IDAT", b"IDAX")
    with pytest.raises(InputError, match="damaged inside the zip"):
        read(archive)
    archive.write_bytes(archive.read_bytes()[:-30])
    assert "truncated" in cause(archive)
    with monkeypatch.context() as patch:
        patch.setattr(shelves, "MAX_INDEX_BYTES", 60)
        patch.setattr(shelves, "MAX_FILES", 1)
        assert "list of names is past the limit" in cause(zipped(folder))
        assert "past the limit of 1 files" in cause(folder)
    monkeypatch.setattr(shelves, "_ANY_UNPACKING_BYTES", 2**20)
    (folder / "3.png").write_bytes(bytes(2**21))
    assert "100 times its own size" in cause(zipped(folder))
