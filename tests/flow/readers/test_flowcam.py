"""A FlowCam's run reads the same however it was copied, or says what it lacks."""

import shutil
from datetime import datetime

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from cellwarden.errors import InputError
from cellwarden.flow.readers import ReadOptions, check_run, passes_over
from cellwarden.images import write_simulated
from cellwarden.platform.manifest import Manifest
from tests.flow.readers import runs
from tests.flow.readers.runs import COLUMNS, CROPS, DIAMETERS_UM, edit, flowcam, found, read, zipped


@pytest.fixture
def lst(tmp_path):
    return flowcam(tmp_path / "run")


def assert_whole(run):
    assert_array_equal(run.crops, CROPS)
    assert (run.names, run.diameters_um) == (list("123456"), DIAMETERS_UM)
    assert (run.um_per_px, run.volume_ml, run.notes, run.simulated) == (0.5, 0.0025, [], False)


def check(path):
    [source] = found(path)
    check_run(source, ReadOptions())


def test_a_run_is_given_by_its_folder_any_of_its_files_or_a_zip(lst):
    for path in (lst.parent, *lst.parent.iterdir(), zipped(lst.parent)):
        check(path)
        assert_whole(run := read(path))
    assert run.acquired == datetime(2024, 4, 8, 11, 10, 51)
    assert all(crop.base is None for crop in run.crops)


def test_only_what_is_needed_is_kept_and_it_reads_the_same_elsewhere(lst, tmp_path):
    extras = ("a_000001_bin.tif", "cal_image_000001.tif", "a.csv", "a.edg", "Thumbs.db")
    for name in extras:
        (lst.parent / name).write_text("x")
        assert passes_over(lst.parent / name)
    for index, path in enumerate((lst, lst.parent)):
        [source] = found(path)
        assert {f.name for f in lst.parent.iterdir()} - {f.name for f in source.files} == {*extras}
        assert not any(map(passes_over, source.files))
        restored = Manifest.of(source, lambda _: ("0" * 64, 0)).source(tmp_path / str(index))
        for old, new in zip(source.files, restored.files, strict=True):
            new.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(old, new)
        assert_whole(read(restored))


def test_runs_that_share_a_folder_or_a_zip_are_kept_apart(tmp_path):
    day = tmp_path / "day"
    for folder, name in ((day, "a"), (day, "a_b"), (day / "s10", "c"), (day / "s9", "c")):
        flowcam(folder, name)
    assert [source.name for source in found(day)] == ["a", "a_b", "s9", "s10"]
    sources = found(day) + found(zipped(day))
    assert [len(source.files) for source in sources] == [5] * 4 + [1] * 4
    for source in sources:
        assert_whole(read(source))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\n", b"\r\n"),
        (b"017\n", b"\xef\xbb\xbf018\n"),
        (b"|a_0", b"|C:\\Data\\Run 1\\A_0"),
        (b".tif", b".TIF"),
        (b".5|", b",5|"),
        (b"000000000005\n", b"000000000005"),
        (b"000000000005\n", b"000000000005\n\n\n"),
    ],
)
def test_a_list_may_be_spelled_in_other_ways(lst, old, new):
    edit(lst, old, new)
    assert_whole(read(lst))


def test_columns_come_from_the_header(tmp_path):
    assert_whole(read(flowcam(tmp_path / "a", columns=COLUMNS[:0:-1])))


@pytest.mark.parametrize("pattern", ["*.lst", "*"])
def test_files_may_be_renamed(tmp_path, pattern):
    folder = flowcam(tmp_path / "run", "Müller, µ").parent
    for file in list(folder.glob(pattern)):
        file.rename(folder / file.name.replace("Müller, µ", "b"))
    assert_whole(read(folder))


def test_collages_may_be_grey_or_simulated_and_rows_sorted(tmp_path):
    grey = [crop[..., 0] for crop in CROPS]
    lst = flowcam(tmp_path, crops=grey)
    lines = lst.read_text().splitlines(keepends=True)
    lst.write_text("".join(lines[:-6] + lines[-6::2] + lines[-5::2]))
    for collage in tmp_path.glob("*.tif"):
        write_simulated(collage, tifffile.imread(collage), um_per_px=0.5)
    run = read(lst)
    assert_array_equal(run.crops, grey[::2] + grey[1::2])
    assert run.simulated


@pytest.mark.parametrize(
    "summary",
    [
        "Count;6\nParticles / ml;2.400\nSample Volume Imaged ml;0,0025;;\n",
        '"Count","6"\n"Particles / ml","2,400"\n"Sample Volume Imaged ml","0.0025"\n',
        "Count,6\rParticles / ml,2,4e+03\rSample Volume Imaged ml,0,0025\r",
        "Particle Count, 6\nFluid Volume Imaged, 0,0025 ml\n",
    ],
)
def test_a_summary_may_be_localised(lst, summary):
    (lst.parent / "a_summary.csv").write_text(summary, "utf-16" if ";" in summary else "utf-8-sig")
    assert_whole(run := read(lst))
    assert run.acquired == datetime(2024, 4, 8, 11, 11, 1, 303000)


def test_a_diluted_sample_keeps_the_instruments_concentration(lst):
    edit(lst.parent / "a_summary.csv", b"2400", b"24000")
    run = read(lst)
    assert 6 / run.volume_ml == pytest.approx(24000)
    assert "dilution" in run.notes[0]


def test_options_replace_the_instruments_figures(lst):
    run = read(lst, um_per_px=1, volume_ml=2, diameter="abd")
    assert (run.um_per_px, run.volume_ml, run.diameters_um[0]) == (1, 2, 17)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def keep_rows(folder, count):
    lines = (folder / "a.lst").read_text().splitlines(keepends=True)
    (folder / "a.lst").write_text("".join(lines[: 2 + len(COLUMNS) + count]))


def remove(folder, *names):
    for name in names:
        (folder / name).unlink()


def preallocate(path):
    content = path.read_bytes()
    path.write_bytes(content[:400].ljust(len(content), b"\0"))


DEFECTS = {
    "the collage a_000002.tif is missing": lambda f: remove(f, "a_000002.tif"),
    "a_000002.tif, the file is truncated": lambda f: cut(f / "a_000002.tif", -50),
    "a_000002.tif, the file is damaged": lambda f: preallocate(f / "a_000002.tif"),
    "a_000001.tif, the file is empty": lambda f: cut(f / "a_000001.tif", 0),
    "cut off in row 6": lambda f: cut(f / "a.lst", -4),
    "has 5 of the 6 particles": lambda f: keep_rows(f, 5),
    "does not yet name the collage a_000002.tif": lambda f: (
        keep_rows(f, 3),
        remove(f, "a_summary.csv", "a.ctx"),
    ),
    "_summary.csv is missing": lambda f: remove(f, "a_summary.csv"),
    "_summary.csv is missing or cut short": lambda f: cut(f / "a_summary.csv", 35),
    "holds no particles": lambda f: keep_rows(f, 0),
    ".lst file is empty": lambda f: cut(f / "a.lst", 0),
    "ends inside its header": lambda f: cut(f / "a.lst", 40),
    "row 4 of the .lst file is damaged": lambda f: edit(f / "a.lst", b"|13.5|", b"|nan|"),
    "row 2 of the .lst file is damaged": lambda f: edit(f / "a.lst", b"\n2|", b"\n"),
    "format 017 and does not name": lambda f: edit(f / "a.lst", b"num-fields|", b""),
    "no column image_w": lambda f: edit(f / "a.lst", b"image_w", b"w"),
    "mixes runs of 0.5 and 2": lambda f: edit(f / "a.lst", b"0.5|15.5", b"2|15.5"),
    "particle 2 lies outside": lambda f: edit(f / "a.lst", b"\n2|16", b"\n2|150"),
    "saved without images": lambda f: [
        edit(f / "a.lst", b"a_00000%d.tif" % n, b"") for n in (1, 2)
    ],
    ".lst file is missing": lambda f: remove(f, "a.lst", "a.ctx", "a_summary.csv"),
}


@pytest.mark.parametrize("cause", DEFECTS)
def test_a_defect_is_named(lst, cause):
    DEFECTS[cause](lst.parent)
    with pytest.raises(InputError, match=cause):
        read(lst.parent)
    with pytest.raises(InputError, match=cause):
        check(lst.parent)


def test_side_files_without_a_list_are_no_frames(lst):
    lst.unlink()
    assert ".lst file is missing" in found(lst.parent / "a_000001.tif")[0].cause
    with pytest.raises(InputError, match="lst file is missing"):
        read(lst.parent, images="frames")


def test_a_run_is_complete_only_once_a_summary_says_that_it_has_ended(lst):
    remove(lst.parent, "a_summary.csv")
    (lst.parent / "a_run_summary.txt").write_bytes(runs.RUN_SUMMARY.encode())
    assert_whole(read(lst))
    with pytest.raises(InputError, match="settings ask for one"):
        check(lst)
    remove(lst.parent, "a.ctx")
    check(lst)
    remove(lst.parent, "a_run_summary.txt")
    assert read(lst).volume_ml is None
    with pytest.raises(InputError, match="nothing shows that it has ended"):
        check(lst)


@pytest.mark.parametrize(("cause", "left"), [(0, 3), (1, 3), (4, 5), (5, 5), (7, 6)])
def test_part_of_a_run_is_read_on_request_and_gives_no_concentration(lst, cause, left):
    list(DEFECTS.values())[cause](lst.parent)
    run = read(lst, partial=True)
    assert_array_equal(run.crops, CROPS[:left])
    assert (run.volume_ml, len(run.notes)) == (None, 1)


def test_a_list_that_is_cut_or_changed_anywhere_is_read_whole_or_refused(lst):
    content = lst.read_bytes()

    @given(st.integers(0, len(content) - 2), st.binary(max_size=3), st.booleans())
    def holds(place, noise, ends):
        lst.write_bytes(content[:place] + (b"" if ends else noise + content[place + 1 :]))
        try:
            run = read(lst)
        except InputError:
            return
        assert not ends
        assert len(run.crops) == 6 or run.notes
        assert np.isfinite(run.diameters_um).all()

    holds()
