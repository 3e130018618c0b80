"""Variants of the instruments' formats, written from their documented layouts."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cellwarden.errors import InputError
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import find, read

IN_MS = ReadOptions(time_unit="ms")
T1IRT2 = 'experiment = "T1IRT2"\nnrEchoes = 60\nechoTime = 5e+003\ntauSteps = 8\nminTau = 10\n'
T1IRT2 += 'maxTau= 3000d\nlogspace = "yes"\ndataDirectory = "C:\\new\\a=b"\n'


def prospa_binary(rows):
    return (
        b"SORPATAD1.1V"
        + struct.pack("<5i", 501, *rows.shape[::-1], 1, 1)
        + rows.astype("<c8").tobytes()
    )


def write_train(path, signal, recovery_ms=0):
    header = np.zeros(signal.size)
    header[[0, 1, 2, 3, 4, 8]] = 26, 0.005, signal.size, 465000, 16, recovery_ms
    np.savetxt(path, [header, 3 * signal, 4 * signal], "%.10g", "\t")


def write_series(folder, truth, name):
    for index, (ti_s, train) in enumerate(zip(truth.ti_s, truth.map, strict=True)):
        write_train(folder / name.format(ms=1e3 * ti_s, index=7 - index), train, 1e3 * ti_s)


@pytest.mark.parametrize(("name", "separator"), [("T1IRT2.dat", ","), ("pellet.txt", " ")])
def test_a_spinsolve_map_reads_with_either_separator_and_name(tmp_path, truth, name, separator):
    (tmp_path / "acqu.par").write_text(T1IRT2)
    np.savetxt(tmp_path / name, ((1 + 2j) * truth.map).view(float), delimiter=separator)
    truth.check_map(read(tmp_path), 1 + 2j)


def test_spinsolve_delays_follow_the_stated_spacing(tmp_path, truth):
    (tmp_path / "data.2d").write_bytes(prospa_binary(truth.map))
    (tmp_path / "acqu.par").write_text(T1IRT2.replace('"yes"', '"no"'))
    assert_allclose(read(tmp_path).ti_s, np.linspace(0.01, 3, 8))
    recovery = 'Protocol = "T1"\nnrSteps = 8\nminDelay = 10\nmaxDelay = 3000\ndelaySpacing = "log"'
    (tmp_path / "acqu.par").write_text(recovery)
    assert_allclose(read(tmp_path).ti_s, truth.ti_s)


def test_the_trains_of_a_run_stopped_early_are_missing_and_not_zero(tmp_path, truth):
    (tmp_path / "acqu.par").write_text(T1IRT2)
    (tmp_path / "data.2d").write_bytes(prospa_binary(truth.map * (truth.ti_s < 1)[:, None]))
    assert "2 of 8 inversion times" in read(tmp_path).notes[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["data.2d"], "acqu.par, which holds the times, is missing"),
        (["acqu.par"], "data file .* is missing"),
        (["S_IRCPMG.dat", "t_X.dat"], "t_Y.dat is missing"),
    ],
)
def test_a_missing_file_is_named(tmp_path, files, cause):
    for name in files:
        (tmp_path / name).write_text(T1IRT2)
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


@pytest.mark.parametrize("experiment", ["PGSTE", "T2T2", "T1rho", "Proton"])
def test_another_spinsolve_experiment_is_refused_by_name(tmp_path, truth, experiment):
    (tmp_path / "acqu.par").write_text(T1IRT2.replace("T1IRT2", experiment))
    (tmp_path / "data.2d").write_bytes(prospa_binary(truth.map))
    with pytest.raises(InputError, match=f"names the experiment {experiment}"):
        read(tmp_path)


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6])
def test_a_prospa_curve_takes_its_unit_from_the_parameters(tmp_path, save, truth, per_second):
    decay = save("", truth.echo_times_s * per_second, truth.decay, name="t2/data.csv")
    (tmp_path / "t2/acqu.par").write_text('experiment = "CPMG"\nechoTime = 5000\nnrEchoes = 60')
    truth.check_decay(read(decay))
    recovery = save("", truth.ti_s * per_second, truth.recovery, name="a.dat", separator="\t")
    (tmp_path / "a.par").write_text('macroName = "t1"\ntMax = 3000\nechoTime = 231\nnrEchoes = 20')
    truth.check_recovery(read(recovery))


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize("names", [("t_X.dat", "t_Y.dat"), ("Tau_AxisY.dat", "Tau_AxisX.dat")])
def test_upen_axes_are_matched_to_the_matrix_by_length(tmp_path, truth, names, is_turned):
    np.savetxt(tmp_path / names[0], truth.echo_times_s * 1e3)
    np.savetxt(tmp_path / names[1], truth.ti_s * 1e3)
    np.savetxt(tmp_path / "data2D.dat", truth.map.T if is_turned else truth.map)
    truth.check_map(read(tmp_path, IN_MS))


def test_upen_settings_name_the_files_and_the_kernel(tmp_path, truth):
    for name, values in {"A.dat": truth.map, "b": truth.echo_times_s, "c": truth.ti_s}.items():
        np.savetxt(tmp_path / name, values)
    names = "% [File Data]\n filenamedata =a.dat\n filenameTimeX =b\n filenameTimeY =c\nEND"
    (tmp_path / "FileSetInput.par").write_text(names)
    truth.check_map(read(tmp_path, ReadOptions(time_unit="s")))
    (tmp_path / "FileFlag.par").write_text(" FL_typeKernel =4\n")
    with pytest.raises(InputError, match="kernel other than IR-CPMG"):
        read(tmp_path, IN_MS)


def test_helios_series_and_plain_trains_in_one_folder_stay_apart(tmp_path, truth):
    write_series(tmp_path, truth, "a1_T1_{ms:.1f}ms.hrd")
    write_series(tmp_path, truth, "a2_{index}.hrd")
    for name in ("b1.hrd", "b1_ref.hrd", "b1.dup1.hrd", "b2.hrd", "b3.txt"):
        write_train(tmp_path / name, truth.decay)
    found = list(find(tmp_path))
    assert [source.name for source in found] == ["a1_T1", "a2", "b1", "b2", "b3"]
    for source in found[:2]:
        truth.check_map(read(source), 3 + 4j)
    for source in found[2:]:
        truth.check_decay(read(source), 3 + 4j)


def test_an_emptied_file_fails_its_helios_series_by_name(tmp_path, truth):
    write_series(tmp_path, truth, "a_{ms:.0f}ms.hrd")
    (tmp_path / "a_10ms.hrd").write_text("")
    with pytest.raises(InputError, match=r"a_10ms\.hrd is cut short"):
        read(tmp_path)


def test_geospec_decays_and_maps_are_in_milliseconds(save, truth):
    def export(kind, dimensions, x_s, y_s, signal):
        header = f"[GITData]\n;* T1 NMR - 7\nTestType={kind}\n[Results]\nDimensions={dimensions}\n"
        columns = (np.ravel(a) for a in (1e3 * x_s, 1e3 * y_s, signal, 2 * signal))
        return save(f"{header}\n[Data]\nX\tY\tReal\tImaginary", *columns, separator="\t")

    t, y = truth.echo_times_s, truth.decay
    truth.check_decay(read(export(3, "60,1", t, 0 * t, y)), 1 + 2j)
    truth.check_map(read(export(106, "60,8", *np.meshgrid(t, truth.ti_s), truth.map)), 1 + 2j)
    with pytest.raises(InputError, match="test type 105 is not"):
        read(export(105, "60,1", t, 0 * t, y))


def test_minispec_text_is_known_without_its_extension(save, truth):
    columns = ([f"{value:.10f}" for value in a] for a in (1e3 * truth.echo_times_s, truth.decay))
    truth.check_decay(read(save("", range(60), *columns, name="a.txt", separator="\t")))
