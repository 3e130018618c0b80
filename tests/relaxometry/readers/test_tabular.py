import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

from cellwarden.errors import InputError
from cellwarden.relaxometry.options import ReadOptions
from cellwarden.relaxometry.readers import find, read

IN_S, IN_MS = ReadOptions(time_unit="s"), ReadOptions(time_unit="ms")


def parts(path, options=None):
    return {source.part: read(source, options) for source in find(path)}


@pytest.mark.parametrize(
    ("header", "per_second"),
    [
        ("time_s,signal", 1),
        ("Time (ms),Amplitude (a.u.)", 1e3),
        ("t [µs],S", 1e6),
        ("TIME/MSEC,SIGNAL", 1e3),
        ("echoTimeUs,y", 1e6),
        ("ms,V", 1e3),
        ("# time_s,signal", 1),
        ("Time,Signal\nms,V", 1e3),
        ("Time,Signal\n(s),(V)", 1),
        ("Pellet 7\nScans,16\nRepetition time (s),5\n\nTime (ms),Signal", 1e3),
        ("All times in ms\ntime,signal", 1e3),
        ("time (ms)", 1e3),
    ],
)
def test_the_unit_in_the_header_wins_over_the_option(save, truth, header, per_second):
    path = save(header, truth.echo_times_s * per_second, truth.decay)
    truth.check_decay(read(path, ReadOptions(time_unit="us" if per_second == 1 else "s")))


@pytest.mark.parametrize("header", ["", "time,signal", "x,y", "time (10^-3 s),signal"])
def test_an_unstated_unit_is_asked_for_and_never_guessed(save, truth, header):
    path = save(header, truth.echo_times_s * 1e3, truth.decay)
    with pytest.raises(InputError, match=r"--time-unit s\|ms\|us"):
        read(path)
    truth.check_decay(read(path, IN_MS))


def test_columns_that_only_describe_the_curve_are_not_curves(save, truth):
    t, y, n = truth.echo_times_s, truth.decay, np.arange(60)
    notes = ["bubble"] + [""] * 59
    header = "echo,signal,time_s,SD,fit,TE (ms),notes"
    path = save(header, n + 1, y, t, 0.01 * y, y, n * 0 + 5, notes, footer="Mean,0.3\nby A. B.\n")
    truth.check_decay(read(path))
    truth.check_decay(read(save("", n, t, y), IN_S))


@pytest.mark.parametrize("header", ["time_s,Real,Imaginary", "t,re,im", ""])
def test_real_and_imaginary_columns_are_one_curve(save, truth, header):
    t, y = truth.echo_times_s, truth.decay
    truth.check_decay(read(save(header, t, 3 * y, -4 * y), IN_S), 3 - 4j)
    with_magnitude = save(header and header + ",magnitude", t, 3 * y, -4 * y, 5 * y, name="m.csv")
    truth.check_decay(read(with_magnitude, IN_S), 3 - 4j)


@pytest.mark.parametrize("name", ["S(t)", "Mz(TI)", "Sample", "Sample A"])
def test_a_signal_is_not_taken_for_times_or_sample_numbers_by_its_name(save, name):
    times = np.arange(1, 301) * 0.01
    saturation = 1 - np.exp(-times / 0.5)
    for signal in (saturation, (20 * saturation).round()):
        assert_allclose(read(save(f"time_s,{name}", times, signal)).signal[:, 0], signal)


def test_two_unnamed_curves_are_not_taken_for_a_complex_one(save, truth):
    with pytest.raises(InputError, match="two curves or the parts of a complex one"):
        read(save("", truth.echo_times_s, truth.decay, truth.decay**2), IN_S)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("time_s,a,b,c", ["a", "b", "c"]),
        ("time_s,a,a,c", ["a", "a (2)", "c"]),
        ("time_s,1,2,3", ["1", "2", "3"]),
        ("time_s,5,10,50", ["5", "10", "50"]),
        ("time_s,0 min,30 min,90 min", ["0 min", "30 min", "90 min"]),
        ("time_s,CPMG 1,CPMG 2,CPMG 4", ["CPMG 1", "CPMG 2", "CPMG 4"]),
        ("time_s,T1,T2,S", ["T1", "T2", "S"]),
        ("time_s,MSC t0,MSC 30 min,MSC time 2", ["MSC t0", "MSC 30 min", "MSC time 2"]),
        (",MSC,,HEK\ntime_s,1,2,1", ["MSC_1", "MSC_2", "HEK_1"]),
        ("", ["column 2", "column 3", "column 4"]),
    ],
)
def test_each_column_of_signal_is_a_named_measurement(save, truth, header, names):
    found = parts(save(header, truth.echo_times_s, *np.outer([1, 2, 3], truth.decay)), IN_S)
    assert list(found) == names
    for factor, measurement in enumerate(found.values(), 1):
        truth.check_decay(measurement, factor)


def test_curves_may_each_have_their_own_times_and_length(save, truth):
    padded = ([*values, *[""] * 52] for values in (truth.ti_s * 1e3, truth.recovery))
    found = parts(save("TI (ms),a,time (s),b", *padded, truth.echo_times_s, truth.decay))
    truth.check_recovery(found["a"])
    truth.check_decay(found["b"])
    assert found["a"].notes == ()


def test_curves_may_run_along_rows(save, truth):
    points = zip(truth.echo_times_s, truth.decay, 2 * truth.decay, strict=True)
    truth.check_decay(parts(save("Run 7", ["time_s", "a", "b"], *points))["b"], 2)
    truth.check_decay(read(save("", *zip(truth.echo_times_s, truth.decay, strict=True)), IN_S))


def test_a_sample_column_tells_stacked_curves_apart(save, truth):
    t, y = np.tile(truth.echo_times_s, 2), np.r_[truth.decay, 2 * truth.decay]
    for names in (["a", "b"], ["7", "9"]):
        found = parts(save("sample,time_s,signal", np.repeat(names, 60), t, y, name=names[0]))
        truth.check_decay(found[names[1]], 2)
    with pytest.raises(InputError, match="start over on line 62"):
        read(save("time_s,signal", t, y))


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize("is_magnitude", [False, True])
@pytest.mark.parametrize(
    ("corner", "options"),
    [
        ("", IN_MS),
        ("0", IN_MS),
        ("TI\\t", IN_MS),
        ("time_ms", None),
        ("TI_ms/echo_time_ms", None),
        ("TI \\ TE (ms)", None),
    ],
)
def test_a_matrix_reads_either_way_round(save, truth, corner, options, is_turned, is_magnitude):
    signal = np.abs(truth.map) if is_magnitude else truth.map
    grid = np.block([[np.zeros(1), 1e3 * truth.echo_times_s], [1e3 * truth.ti_s[:, None], signal]])
    grid = grid.T if is_turned else grid
    measurement = read(save(",".join([corner, *map(str, grid[0, 1:])]), *grid[1:].T), options)
    truth.check_map(measurement, np.sign(truth.map) if is_magnitude else 1)


def test_a_faulty_time_over_a_matrix_is_named(save, truth):
    with pytest.raises(InputError, match='column 3 of the matrix has "n/a"'):
        read(save(",1,n/a,3,5,8,9,20,90", truth.echo_times_s, *truth.map), IN_MS)


def test_each_axis_of_a_matrix_keeps_its_own_unit(save, truth):
    times = ",".join(map(str, truth.ti_s * 1e3))
    labelled = ",".join(f"TI = {ti} ms" for ti in truth.ti_s * 1e3)
    for header in (f"t (s) \\ TI (ms),{times}", f"time_s,{labelled}", f",TI (ms)\nt (s),{times}"):
        truth.check_map(read(save(header, truth.echo_times_s, *truth.map)))
    with pytest.raises(InputError, match="unit of its inversion times"):
        read(save(f"echo time (s),{times}", truth.echo_times_s, *truth.map))


@pytest.mark.parametrize("header", ["ti_s,echo_time_s,signal", "tau (s),t (s),y", ""])
def test_a_row_for_each_point_gives_the_map_in_any_order(save, truth, header):
    ti, t = np.meshgrid(truth.ti_s, truth.echo_times_s, indexing="ij")
    order = np.random.default_rng(0).permutation(ti.size)
    ti, t, y = (array.ravel()[order] for array in (ti, t, truth.map))
    truth.check_map(read(save(header, ti, t, y), IN_S))
    truth.check_map(read(save("TE (s),TI (s),imag,real", t, ti, 2 * y, y)), 1 + 2j)


def test_a_long_table_of_points_is_one_measurement(save):
    ti, t = np.meshgrid(np.geomspace(0.01, 3, 4), np.arange(1, 1001) * 1e-3, indexing="ij")
    y = (1 - 2 * np.exp(-ti / 0.3)) * np.exp(-t / 0.1)
    assert_allclose(read(save("ti_s,t_s,y", ti.flat, t.flat, y.flat)).signal, y)


def test_sheets_are_separate_measurements_and_notes_are_not(tmp_path, truth):
    book = openpyxl.Workbook()
    book.active.append(["Scans", 16])
    for name in ("day 1", "day 2"):
        sheet = book.create_sheet(name)
        for row in [("time_s", "signal"), *zip(truth.echo_times_s, truth.decay, strict=True)]:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    found = parts(path)
    assert list(found) == ["day 1", "day 2"]
    truth.check_decay(found["day 2"])


def test_a_typing_error_is_named_and_spares_the_other_curves(save, truth):
    typed = [*truth.decay[:9], "0.6o", *truth.decay[10:]]
    good, bad, empty = find(save("t_s,a,b,c", truth.echo_times_s, truth.decay, typed, ["NaN"] * 60))
    truth.check_decay(read(good))
    with pytest.raises(InputError, match=r'line 11 has "0\.6o"'):
        read(bad)
    with pytest.raises(InputError, match="only NaN"):
        read(empty)


@pytest.mark.parametrize("gap", ["", "NA", "#N/A", "nan", "-"])
def test_a_missing_value_is_left_out_with_a_note(save, truth, gap):
    measurement = read(save("t_s,y", truth.echo_times_s, [gap, *truth.decay[1:]]))
    assert_allclose(measurement.signal[0], truth.decay[1:])
    assert "1 of 60 echoes" in measurement.notes[0]


@pytest.mark.parametrize("header", ["", "time_s,signal"])
@pytest.mark.parametrize(
    ("time", "signal", "cause"),
    [
        ("", 0.9, "has a signal but no time"),
        ("#DIV/0!", 0.9, "has a signal but no time"),
        ("ca. 0.005", 0.9, "ca. 0.005"),
        (0, "(0.9)", "0.9"),
    ],
)
def test_a_faulty_first_row_is_not_taken_for_a_header(save, truth, header, time, signal, cause):
    with pytest.raises(InputError, match=cause):
        read(save(header, [time, *truth.echo_times_s], [signal, *truth.decay]), IN_S)


def test_times_typed_with_their_unit_are_refused_and_not_passed_over(save, truth):
    typed = [f"{t:.3f} s" for t in truth.echo_times_s]
    with pytest.raises(InputError, match=r'line 2 has "0\.005 s"'):
        read(save("x,a,b", typed, truth.decay, truth.decay), IN_S)


def test_remarks_beside_one_run_of_times_do_not_split_it(save, truth):
    truth.check_decay(
        read(save("t_s,y,check", truth.echo_times_s, truth.decay, ["ok", "odd"] * 30))
    )


def test_a_file_that_ends_within_a_row_is_refused(save, truth):
    with pytest.raises(InputError, match="cut short within line 62"):
        read(save("t_s,y", truth.echo_times_s, truth.decay, footer="0.3"))


def test_a_number_that_lost_its_exponent_is_left_out(save, truth):
    path = save("t_s,y", truth.echo_times_s, truth.decay, footer="0.305,4.73")
    truth.check_decay(read(path))


def test_the_header_or_the_option_settles_a_curve_whose_shape_does_not(save):
    ti_s = np.geomspace(0.001, 0.1, 8)
    unfinished = 1 - 2 * np.exp(-ti_s / 0.5)
    path = save("time_s,signal", ti_s, unfinished)
    with pytest.raises(InputError, match=r"--experiment cpmg\|ir"):
        read(path)
    assert read(path, ReadOptions(experiment="ir")).echo_times_s is None
    stated = save("inversion time (s),signal", ti_s, unfinished)
    assert read(stated, ReadOptions(experiment="cpmg")).echo_times_s is None
