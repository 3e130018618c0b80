import csv
import shutil
import signal
import subprocess
import sys

import pytest

from cellwarden.relaxometry.classification.cohorts import cohort

COMMAND = [sys.executable, "-m", "cellwarden_services.cli", "study", "relaxometry"]
ODD_LABEL = r"<b>$\frac$"


def study(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write(folder, pellets, labels):
    rows = [("file", "label", "group")]
    for pellet in pellets:
        pellet.measure().save(folder / f"{pellet.name}.npz")
        rows.append((f"{pellet.name}.npz", labels.get(pellet.label, pellet.label), pellet.group))
    with (folder / "labels.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="module")
def donors(tmp_path_factory):
    """Two donors' MSCs, before and after differentiation."""
    pellets = [pellet for pellet in cohort("mscs", 1) if pellet.group <= "donor-02"]
    return write(tmp_path_factory.mktemp("donors"), pellets, {pellets[0].label: ODD_LABEL})


def test_every_study_gives_its_rows_its_figure_and_its_logs(donors, tmp_path):
    run = study(donors, "--out", tmp_path, "--repeats", 1, "--svm-repeats", 3, "--epochs", 1)
    assert run.returncode == 0, run.stderr
    assert "4 simulated samples of 2 classes" in run.stdout
    rows = table(tmp_path / "accuracy.csv")
    assert [row["method"] for row in rows] == ["paper-svm"] * 3 + ["paper-msc-network"] * 12
    assert {row["factor"] for row in rows[3:]} == {"0", "5", "10", "20", "40"}
    assert {row["shift_s"] for row in rows[3:]} == {"0.001", "0.005", "0.01"}
    assert [row["map"] for row in rows[3:]].count("uncropped") == 1
    assert len(table(tmp_path / "learning-curves.csv")) == 12
    assert len(list(tmp_path.glob("tensorboard/*/split-1/events.*"))) == 12
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/png") == len(list(tmp_path.glob("*.png"))) == 6
    assert "<b>" not in page
    assert r"&lt;b&gt;$\frac$" in page


def test_ctrl_c_keeps_the_networks_that_were_finished(donors, tmp_path):
    options = ["--only", "classes", "--repeats", "1000", "--epochs", "1", "--jobs", "1"]
    with subprocess.Popen([*COMMAND, donors, "--out", tmp_path, *options]) as process:
        while not any(tmp_path.glob("tensorboard/*/split-3")):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        process.send_signal(signal.SIGINT)
    finished = len(table(tmp_path / "accuracy.csv"))
    assert finished >= 2
    assert f"{finished} of 1000" in (tmp_path / "report.html").read_text()
    assert {path.name for path in tmp_path.glob("*.png")} == {"classes.png", "learning-curves.png"}


def test_a_folder_with_earlier_results_is_refused_and_left_alone(donors, tmp_path):
    shutil.copy(donors / "labels.csv", tmp_path / "accuracy.csv")
    run = study(donors, "--out", tmp_path)
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr == f"{tmp_path}: the folder is not empty; choose a new one for the study\n"
    assert [path.name for path in tmp_path.iterdir()] == ["accuracy.csv"]
