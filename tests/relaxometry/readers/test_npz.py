import io
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cellwarden.errors import InputError
from cellwarden.relaxometry.readers import read


@pytest.fixture
def path(tmp_path):
    return tmp_path / "pellet.npz"


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose, np.asfortranarray])
def test_raw_samples_read_in_any_layout_under_any_name(path, truth, write, turn):
    raw = (1j * truth.map[:, :, None] * [0.5, 1, 1.5]).astype(">c8")
    write(path, signal=turn(raw), ti_s=truth.ti_s, echo_times_s=truth.echo_times_s)
    truth.check_map(read(path.rename(path.with_suffix(".bin"))), 1j)


@pytest.mark.parametrize("other", ["left out", [], [0.0], 5, None])
def test_a_curve_may_lack_its_other_times_or_have_one(path, truth, other):
    ti, echo = ({} if other == "left out" else {key: other} for key in ("ti_s", "echo_times_s"))
    np.savez(path, signal=truth.decay, echo_times_s=truth.echo_times_s, **ti)
    truth.check_decay(read(path))
    np.savez(path, signal=truth.recovery[:, None], ti_s=truth.ti_s, **echo)
    truth.check_recovery(read(path))


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_square_map_is_turned_by_its_shape(path, truth, turn):
    square = truth.map[:, ::8]
    np.savez(path, signal=turn(square), ti_s=truth.ti_s, echo_times_s=truth.echo_times_s[::8])
    assert_allclose(read(path).signal, square)


def test_pickled_arrays_are_never_loaded(path, truth):
    np.savez(path, signal=truth.decay.astype(object), echo_times_s=truth.echo_times_s)
    with pytest.raises(InputError, match="not of text or Python objects"):
        read(path)


def test_an_array_is_refused_by_its_declared_size(path):
    header = io.BytesIO()
    declared = {"descr": "<c8", "fortran_order": False, "shape": (32, 5000, 40_000)}
    np.lib.format.write_array_header_1_0(header, declared)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("signal.npy", header.getvalue())
    with pytest.raises(InputError, match="past the limit of 2 GB"):
        read(path)


def test_one_changed_byte_is_noticed(path, truth):
    raw = truth.map[:, :, None] * np.ones(40)
    np.savez(path, signal=raw, ti_s=truth.ti_s, echo_times_s=truth.echo_times_s)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_a_raw_measurement_is_never_held_twice(path):
    raw = np.random.default_rng(0).standard_normal((32, 1000, 80), np.float32).view(np.complex64)
    np.savez(path, signal=raw, ti_s=np.arange(32) / 9, echo_times_s=np.arange(1000) / 99)
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * raw.nbytes


def test_reading_an_archive_loads_no_library_of_another_format(path, truth):
    np.savez(path, signal=truth.decay, echo_times_s=truth.echo_times_s)
    code = "import sys; from cellwarden.relaxometry.readers import read; read(sys.argv[1]); "
    code += "print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert {"h5py", "scipy", "python_calamine", "charset_normalizer"}.isdisjoint(loaded)
