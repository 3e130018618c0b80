import json
import os
import select
import signal
import subprocess
import sys

from typer.testing import CliRunner

from cellwarden.screens.storing import write_json
from cellwarden_services.cli.main import app
from tests.printing.rig import plan_of


def printer(*arguments):
    return CliRunner().invoke(app, ["printer", *map(str, arguments)])


def test_a_terminal_is_prompted_stopped_by_ctrl_c_and_resumed(tmp_path):
    plan, lid = write_json(tmp_path / "plan.json", plan_of()), tmp_path / "lid"
    where = ("--printer", tmp_path / "printer")
    assert printer("simulate", "--firmware", "marlin", "--speed", 40, *where).exit_code == 0
    keyboard, terminal = os.openpty()
    command = [
        sys.executable,
        "-m",
        "cellwarden_services.cli",
        "printer",
        "seed",
        plan,
        lid,
        *where,
    ]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:

        def shown(text):
            seen = b""
            while text.encode() not in seen:
                if not select.select([keyboard], [], [], 60)[0]:
                    process.kill()
                    raise AssertionError(seen)
                seen += os.read(keyboard, 1)

        for expected, typed in [
            ("as a flush", ""),
            ("Please answer", "d"),
            ("cell suspension", "done"),
            ("label at the back", "done"),
            ("Seeding marker", ""),
        ]:
            shown(expected)
            os.write(keyboard, f"{typed}\n".encode())
        shown("Paused")
        process.send_signal(signal.SIGINT)
        shown("The lid is drying")
    assert process.returncode == 1
    assert printer("simulate", "--firmware", "marlin", "--lost-share", 0, *where).exit_code == 0
    assert "Seeded 19 drops. Dose" in printer("resume", "--yes", *where).stdout
    assert "no stage of screen lid 1 is unfinished" in printer("resume", *where).stderr
    status = json.loads(printer("status", lid, "--json").stdout)
    assert (status["next_stage"], status["simulated"]) == ("dose", True)


def test_a_real_printer_is_set_up_checked_and_never_run_unattended(tmp_path):
    places = {"x-min": 0, "x-max": 300, "y-min": 0, "y-max": 200, "lid-x": 100, "lid-y": 100}
    places |= {"waste-x": 250, "waste-y": 20, "camera-x": 25, "camera-y": 0}
    options = [part for name, mm in places.items() for part in (f"--{name}-mm", mm)]
    options += ["--port", tmp_path / "unplugged", "--firmware", "grbl", "--printer", tmp_path]
    assert "outside the soft limits" in printer("setup", *options, "--lid-x-mm", 301).stderr
    assert printer("setup", *options).exit_code == 0
    for extra, cause in [
        (["--yes"], "only a simulated printer"),
        (["--simulated"], "a real printer is set up there"),
        ([], "unplugged cannot be opened"),
    ]:
        refused = printer("flush", "--printer", tmp_path, *extra)
        assert (refused.exit_code, cause in refused.stderr) == (1, True)
