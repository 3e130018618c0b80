"""Files written to the vendor's documented layout; no real one is public."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from cellwarden.errors import InputError
from cellwarden.relaxometry.readers import read

TESLA = 1e-9 * (3 + 4j)


def save_classic(path, variables):
    def converted(value):
        if isinstance(value, list):
            fields = [(key, object) for key in value[0]]
            return np.array([tuple(element.values()) for element in value], fields)
        return value

    savemat(path, {key: converted(value) for key, value in variables.items()}, do_compression=True)


def save_hdf5(path, variables):
    def put(group, name, value):
        if isinstance(value, dict | list):
            item = group.create_group(name)
            item.attrs["MATLAB_class"] = b"struct"
            for key in value if isinstance(value, dict) else value[0]:
                if isinstance(value, dict):
                    put(item, key, value[key])
                    continue
                refs = group.file.require_group("#refs#")
                stored = [[put(refs, str(len(refs)), element[key]).ref] for element in value]
                item.create_dataset(key, data=stored, dtype=h5py.ref_dtype)
            return item
        text = isinstance(value, str)
        array = np.atleast_2d(np.array([*map(ord, value)], "u2") if text else value).T
        if np.iscomplexobj(array):
            array = np.rec.fromarrays([array.real, array.imag], names="real,imag")
        item = group.create_dataset(name, data=array if array.size else np.zeros(2, "u8"))
        item.attrs["MATLAB_class"] = b"char" if text else b"double"
        if not array.size:
            item.attrs["MATLAB_empty"] = 1
        return item

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
        handle = put(file, "callback", {"function_handle": {"function": "@(x)x"}})
        handle.attrs.update(MATLAB_class=b"function_handle", MATLAB_object_decode=1)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=[save_classic, save_hdf5], ids=["classic", "v7.3"])
def load(request, tmp_path):
    def save_and_read(**variables):
        request.param(path := tmp_path / "pellet.mat", variables)
        return read(path)

    return save_and_read


@pytest.fixture
def seq(truth):
    settings = {"tEcho": 0.005, "nEcho": 60, "nTau1": 8, "tAQFID": -1.0, "HW": {"B0": 0.5}}
    return {"Tau1": truth.ti_s, "Recovery": "Inversion", **settings}


@pytest.fixture
def data(truth):
    tau1_time, echo_time = np.meshgrid(truth.ti_s, truth.echo_times_s)
    means = {"MeanEchoTau1PhaseCorrected": TESLA * truth.map.T}
    return {**means, "EchoTime": echo_time, "Tau1Time": tau1_time, "overflow": np.empty(0)}


@pytest.fixture
def samples(truth):
    """Samples × echoes × inversion times."""
    return TESLA * np.multiply.outer([0.5, 1, 1.5], truth.map.T)


def test_the_means_are_read_under_any_name_with_or_without_the_sequence(load, truth, data, seq):
    measurement = load(pellet7=data | {"data": np.ones((3, 1, 60, 1, 8))}, SeqOut=seq)
    truth.check_map(measurement, TESLA)
    assert not measurement.clipped
    truth.check_map(load(run={"result": data}), TESLA)
    truth.check_map(load(**data), TESLA)


def test_means_laid_out_as_the_vendors_help_says_are_turned(load, truth, data):
    truth.check_map(load(data={key: value.T for key, value in data.items()}), TESLA)


def test_samples_are_timed_from_their_own_excitation(load, truth, samples, seq):
    excitation_s = 10.0 * np.arange(1, 9)
    clock_s = np.add.outer(np.add.outer([-1e-5, 0, 1e-5], truth.echo_times_s), excitation_s)
    data = {"SampleEchoTau1": samples, "SampleEchoTau1Time": clock_s}
    truth.check_map(load(data=data | {"timeOfExcitation": excitation_s}, Seq=seq), TESLA)


@pytest.mark.parametrize("shape", [(3, 1, 60, 1, 8), (3, 20, 3, 8), (3, 60, 8), (3, 1, 480)])
def test_raw_data_of_each_shape_are_timed_by_the_sequence(load, truth, samples, seq, shape):
    truth.check_map(load(data={"data": samples.reshape(shape, order="F")}, Seq=seq), TESLA)


def test_windows_that_acquired_nothing_are_skipped(load, truth, samples, seq):
    padded = np.full((5, 61, 16), np.nan, complex)
    padded[:3, :60, 1::2] = samples
    truth.check_map(load(data={"data": padded}, Seq=seq), TESLA)


def test_a_file_from_save_seq_has_its_signal_beside_data(load, truth, samples, seq):
    raw_data = samples.reshape(3, -1, order="F")
    measurement = load(Seq=seq, data={"nAQs": 480}, raw_data=raw_data, averages=np.empty(0))
    truth.check_map(measurement, TESLA)


@pytest.mark.parametrize("rows", [1, 3])
def test_a_leading_fid_is_not_an_echo(load, truth, data, samples, seq, rows):
    del data["overflow"]
    data = {key: np.vstack([value[:rows], value]) for key, value in data.items()}
    data["EchoTime"][:rows] = 1e-4 * np.arange(1, rows + 1)[:, None]
    seq |= {"tAQFID": 1e-4}
    truth.check_map(load(data=data, Seq=seq), TESLA)
    truth.check_map(load(data=data), TESLA)
    windows = np.concatenate([samples[:, :1], samples], axis=1)
    truth.check_map(
        load(data={"SampleEchoTau1": windows, "EchoTime": data["EchoTime"]}, Seq=seq), TESLA
    )


def test_unrecorded_first_echoes_delay_the_times(load, samples, seq):
    measurement = load(raw_data=samples, Seq=seq | {"SteadyState_PreShots180": 2})
    assert measurement.echo_times_s[0] == pytest.approx(0.015)


@pytest.mark.parametrize("with_sequence", [False, True])
def test_inversion_times_not_yet_measured_are_left_out(load, truth, data, seq, with_sequence):
    for key in ("MeanEchoTau1PhaseCorrected", "EchoTime", "Tau1Time"):
        data[key][:, :2] = np.nan
    measurement = load(data=data, **({"Seq": seq} if with_sequence else {}))
    assert measurement.ti_s == pytest.approx(truth.ti_s[2:])
    assert "2 of 8 inversion times" in measurement.notes[0]


def test_a_plain_cpmg_has_no_inversion_times(load, truth, seq):
    data = {"MeanEchoTau1PhaseCorrected": truth.decay[:, None], "EchoTime": truth.echo_times_s}
    truth.check_decay(load(data=data, Seq=seq | {"nTau1": 0}))


def test_overflow_means_clipped(load, data):
    assert load(data=data | {"overflow": np.eye(3, dtype="u1")}).clipped
    assert not load(data=data | {"overflow": np.zeros((3, 3))}).clipped


def test_further_channels_are_reported(load, truth, data):
    measurement = load(data=[data, data | {"MeanEchoTau1PhaseCorrected": truth.map.T}])
    truth.check_map(measurement, TESLA)
    assert "2 channels" in measurement.notes[0]


def test_what_cannot_be_fitted_is_refused_with_the_cause(load, data, samples, seq):
    for variables, cause in [
        ({"x": np.eye(3)}, "no Pure Devices signal"),
        ({"a": data, "b": data}, r"several measurements \(a, b\)"),
        ({"data": data, "Seq": seq | {"Recovery": "Decay"}}, "not a recovery"),
        ({"raw_data": samples}, "save Seq together with data"),
        ({"raw_data": samples[:, :50], "Seq": seq}, "50 echoes a train"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(**variables)


@pytest.mark.parametrize("write", [save_classic, save_hdf5])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.99])
def test_a_file_cut_short_says_so(tmp_path, data, write, kept):
    write(path := tmp_path / "pellet.mat", {"data": data})
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize(("offset", "byte"), [(184, 200), (145, 8)], ids=["type", "complex flag"])
def test_a_damaged_tag_is_refused_before_it_can_crash_scipy(tmp_path, offset, byte):
    savemat(path := tmp_path / "pellet.mat", {"raw_data": np.eye(3), "other": 1.0})
    content = bytearray(path.read_bytes())
    content[offset] = byte
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_a_dataset_is_refused_by_its_declared_size(tmp_path):
    with h5py.File(path := tmp_path / "pellet.mat", "w") as file:
        file.create_dataset("raw_data", (10**6, 10**6), "f8", chunks=(10, 10))
    with pytest.raises(InputError, match="past the limit of 2 GB"):
        read(path)
