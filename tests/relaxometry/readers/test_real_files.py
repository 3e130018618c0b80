"""Expected values are those published with the files."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

from cellwarden.assay import Source
from cellwarden.errors import InputError
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import find, read

IN_S, IN_MS = ReadOptions(time_unit="s"), ReadOptions(time_unit="ms")
MEASUREMENTS = {
    # Shape, last inversion time and last echo time in seconds, and what must be told.
    "geospec-bunter/IR_bunter.txt": ((32, 1), 5.693, None, None),
    "helios-bgr/cpmg/Gna004_15_20C_orig.hrd": ((1, 500), None, 0.1, None),
    "helios-bgr/series": ((16, 1500), 1, 0.3, None),
    "minispec/cpmg.dps": ((1, 10000), None, 2.122, None),
    "prospa-text-rwth/sample_T2.dat": ((1, 2500), None, 0.8, None),
    "spinsolve-lyogel/T1": ((10, 1), 5, None, None),
    "spinsolve-lyogel/T1IRT2": ((32, 2000), 5, 1, None),
    "spinsolve-lyogel/T2": ((1, 48), None, 3.072, None),
    "spinsolve-lyogel/T2Bulk": ((1, 2000), None, 7, None),
    "two-column-csv/CPMG_graphene.csv": ((1, 32), None, 0.0224, IN_S),
    "two-column-csv/IR_sandstone.csv": ((32, 1), 0.5, None, IN_S),
    "upen-cement": ((48, 1000), 2.8, 0.1078, IN_MS),
}


def rebuilt(source, root, folder):
    """The source in another folder, with only the files that it lists."""
    files = tuple(folder / file.relative_to(root) for file in source.files)
    for original, copy in zip(source.files, files, strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, copy)
    return Source(folder / source.path.relative_to(root), files, source.part)


def phased(signal):
    signal = signal.ravel()
    strongest = signal[np.argmax(np.abs(signal))]
    return (signal / strongest).real


def test_every_measurement_is_found_in_order_and_nothing_else(mr_data):
    found = list(find(mr_data))
    assert all(isinstance(source, Source) for source in found)
    assert len({str(source) for source in found}) == 120 + len(MEASUREMENTS)
    assert [s.path for s in found[120:]] == [mr_data / name for name in MEASUREMENTS]


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_each_reads_from_its_listed_files_alone(mr_data, tmp_path, name):
    shape, last_ti_s, last_echo_s, options = MEASUREMENTS[name]
    (source,) = find(mr_data / name)
    measurement = read(rebuilt(source, mr_data, tmp_path), options)
    assert (measurement.signal.shape, measurement.clipped, measurement.notes) == (shape, False, ())
    for times, last in ((measurement.ti_s, last_ti_s), (measurement.echo_times_s, last_echo_s)):
        assert times is None if last is None else times[-1] == pytest.approx(last, rel=1e-3)
    if options:
        with pytest.raises(InputError, match="--time-unit"):
            read(source)


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_each_is_refused_or_still_right_when_cut_short(mr_data, tmp_path, name):
    options = MEASUREMENTS[name][-1]
    (source,) = find(mr_data / name)
    whole, copy = read(source, options), rebuilt(source, mr_data, tmp_path)
    data = max((f for f in copy.files if "_ref" not in f.name), key=lambda f: f.stat().st_size)
    content = data.read_bytes()
    for kept in (0.9, 0.5, 0.01, 0):
        data.write_bytes(content[: int(kept * len(content))])
        try:
            cut = read(copy.path, options).signal.ravel()
        except InputError:
            continue
        assert name.endswith((".csv", ".dps")), "only these do not state their length"
        assert_allclose(cut[:-1], whole.signal.ravel()[: cut.size - 1])


@pytest.mark.parametrize(
    ("member", "name"),
    [
        ("spinsolve-lyogel/T1/acqu.par", "spinsolve-lyogel/T1"),
        ("spinsolve-lyogel/T1/data.2d", "spinsolve-lyogel/T1"),
        ("spinsolve-lyogel/T1IRT2/T1IRT2.dat", "spinsolve-lyogel/T1IRT2"),
        ("spinsolve-lyogel/T1IRT2/1D_T1IRT2", "spinsolve-lyogel/T1IRT2"),
        ("spinsolve-lyogel/T1IRT2/1D_T1IRT2/0003/data.1d", "spinsolve-lyogel/T1IRT2"),
        ("upen-cement/S_IRCPMG.dat", "upen-cement"),
        ("upen-cement/t_Y.dat", "upen-cement"),
        ("prospa-text-rwth/sample_T2.par", "prospa-text-rwth"),
    ],
)
def test_any_one_file_leads_to_its_measurement(mr_data, member, name):
    assert list(find(mr_data / member)) == list(find(mr_data / name))


def test_one_train_of_a_series_is_read_alone(mr_data):
    train = read(mr_data / "helios-bgr/series/Gna004_15_20C_orig_long_T1_10ms.hrd")
    assert (train.signal.shape, train.ti_s) == ((1, 1500), None)


def test_spinsolve_fids_give_the_vendors_t1_and_t2(mr_data):
    t1, t2 = (read(mr_data / "spinsolve-lyogel" / name) for name in ("T1", "T2"))
    recovery = curve_fit(lambda t, a, t1: a * (1 - 2 * np.exp(-t / t1)), t1.ti_s, phased(t1.signal))
    decay = curve_fit(lambda t, a, t2: a * np.exp(-t / t2), t2.echo_times_s, phased(t2.signal))
    assert [recovery[0][1], decay[0][1]] == pytest.approx([2.15, 0.93], rel=0.02)


def test_spinsolves_single_trains_equal_its_text_and_its_own_times(mr_data, tmp_path):
    original = mr_data / "spinsolve-lyogel/T1IRT2"
    shutil.copytree(original / "1D_T1IRT2", tmp_path / "1D_T1IRT2", copy_function=shutil.copyfile)
    binary, text = read(tmp_path), read(original)
    assert_allclose(binary.signal, text.signal, rtol=1e-5)
    assert_allclose(binary.ti_s * 1e6, np.loadtxt(original / "1D_T1IRT2/timeT1_s.dat"), rtol=1e-5)


def test_the_workbooks_hold_the_same_curves_as_the_csv(mr_data):
    curves = {s.part: read(s).signal[0] for s in find(mr_data / "arts-fuels/curves.csv")}
    for book in ("testData.xlsx", "validationData.xlsx"):
        for source in find(mr_data / "arts-fuels" / book):
            expected = curves.pop(source.part.replace(" ", ""))
            assert_allclose(read(source).signal[0, :3951], expected, atol=1e-6)
    assert not curves
