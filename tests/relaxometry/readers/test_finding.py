import io
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import find, read

BYSTANDERS = ["LICENSE", "README.txt", "SOURCES.md", ".DS_Store", "~$book.xlsx", "photo.PNG"]
BYSTANDERS += ["labels.csv", "a.truth.json", "report.html", "results.csv", "results.jsonl"]
BYSTANDERS += ["notes.txt", "a_ref.hrd", "a_T2spec.dat"]


def causes(path):
    """For each thing found, why it cannot be read, or None."""
    for found in find(path):
        try:
            if isinstance(found, Source):
                read(found, ReadOptions(time_unit="ms"))
            yield found.cause if isinstance(found, Refusal) else None
        except InputError as error:
            yield str(error)


def test_measurements_come_in_natural_order_from_any_depth(tmp_path, save, truth):
    names = ["day 2/p1.csv", "day 10/P2.csv", "day 10/p10.txt", "z"]
    for name in names:
        save("time_s,signal", truth.echo_times_s, truth.decay, name=name)
    (tmp_path / "day 2/loop").symlink_to(tmp_path)
    assert [source.path for source in find(tmp_path)] == [tmp_path / name for name in names]
    with pytest.raises(InputError, match="4 measurements"):
        read(tmp_path)


def test_what_is_plainly_no_measurement_is_passed_over_unless_it_is_named(tmp_path):
    for name in BYSTANDERS:
        (tmp_path / name).write_text("Thawed on day 3, and split twice.\n")
    np.savez(tmp_path / "map.npz", amplitude=np.eye(3), format_version=1)
    assert list(causes(tmp_path)) == ["the folder holds no measurement"]
    for path in tmp_path.iterdir():
        (cause,) = causes(path)
        assert cause


@pytest.mark.parametrize("suffix", ["npz", "mat", "csv", "xlsx", "hrd", "dps", "txt", "dat"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04", b"\x00\x81\xff" * 99, b"time_s,signal\n"])
def test_a_damaged_file_in_a_folder_is_never_skipped(tmp_path, suffix, content):
    (tmp_path / f"pellet.{suffix}").write_bytes(content)
    (cause,) = causes(tmp_path)
    assert cause not in (None, "the folder holds no measurement")


def test_a_missing_path_or_a_broken_link_is_refused(tmp_path):
    assert list(causes(tmp_path / "absent")) == ["no such file or folder"]
    (tmp_path / "pellet.npz").symlink_to(tmp_path / "absent")
    assert list(causes(tmp_path)) == ["pellet.npz cannot be read (no such file or directory)"]


@pytest.fixture(scope="module")
def intact(truth):
    """Small measurements of each kind, as files by name. The first is the one to damage."""

    def saved(write):
        write(buffer := io.BytesIO())
        return buffer.getvalue()

    def text(rows, header=""):
        return saved(lambda file: np.savetxt(file, rows, "%.4g", "\t", header=header, comments=""))

    t, y, ti = truth.echo_times_s[:12], truth.decay[:12], truth.ti_s
    signal, curve = truth.map[:, :12], np.c_[t, y]
    book = openpyxl.Workbook()
    for row in curve.tolist():
        book.active.append(row)
    acqu = b'experiment="T1IRT2"\nnrEchoes=6\nechoTime=50\ntauSteps=8\nminTau=1\nmaxTau=90\n'
    geospec = "[GITData]\nTestType=3\nDimensions=12,1\n[Data]"
    return [
        {"a.csv": text(np.c_[t, y, y], "time_s\ta\tb")},
        {"a.csv": text(np.block([[np.zeros(1), t], [ti[:, None], signal]]))},
        {"a.csv": text(np.c_[ti.repeat(12), np.tile(t, 8), signal.ravel()], "ti\tt\ty")},
        {"a.xlsx": saved(book.save)},
        {"a.npz": saved(lambda file: np.savez(file, signal=signal, ti_s=ti, echo_times_s=t))},
        {"a.txt": text(np.c_[t, 0 * t, y, y], geospec)},
        {"a.hrd": text([[26, 0.005, 12, 4000, *[0] * 8], y, y])},
        {"acqu.par": acqu, "T1IRT2.dat": text(signal)},
        {"T1IRT2.dat": text(signal), "acqu.par": acqu},
        {"a.dat": text(curve), "a.par": b'macroName="cpmg"\nechoTime=5000\nnrEchoes=12'},
        {"S_IRCPMG.dat": text(signal), "t_X.dat": text(t), "t_Y.dat": text(ti)},
    ]


@settings(max_examples=200)
@given(data=st.data())
def test_any_damage_gives_a_measurement_or_one_sentence(intact, data):
    files = dict(data.draw(st.sampled_from(intact)))
    name, content = next(iter(files.items()))
    patches = st.sampled_from([b"", b"\n", b"\t", b",", b'"', b"nan", b"9e999", b"-", b"\0", b"x"])
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        end = start + data.draw(st.sampled_from([0, 1, 8, len(content)]))
        content = content[:start] + data.draw(patches) + content[end:]
    with tempfile.TemporaryDirectory() as folder:
        for file, written in (files | {name: content}).items():
            Path(folder, file).write_bytes(written)
        for cause in filter(None, causes(Path(folder))):
            assert "\n" not in cause
            assert not cause.endswith(".")
