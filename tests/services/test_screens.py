"""Screens from design to EC50, through the API, the printer's gateway and the real drivers."""

import csv
import io
import shutil
import zipfile

import pytest

from cellwarden.devices.simulated.terminal import Fault
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.screens.lid import LidRecord
from cellwarden_services.cli.demo_screen import DESIGN, PLANTED_EC50, analysed, demonstrate_screen
from tests.platform.probes import eventually, metric
from tests.services.printers import NAME, Workbench


def interval(screen):
    (curve,) = (row for row in screen.result.records if row["kind"] == "curve")
    return curve["ec50_low"], curve["ec50_high"]


def test_the_demos_screen_on_grbl_finds_the_planted_ec50(up, project, tmp_path, capsys):
    with Workbench(up, project, tmp_path, firmware="grbl") as desk:
        assert desk.bench.terminal.lines == 0
        screen = demonstrate_screen(desk.client, NAME)
        low, high = interval(screen)
        assert low < PLANTED_EC50["Etoposide"] < high < 3 * low
        assert "planted is 4 µM" in capsys.readouterr().out
        assert set(project.listing()[0]["result"]["values"]["warnings"]) <= {
            *screen.result.warnings
        }
        assert (screen.missing, screen.result.simulated) == ((), True)
        dosed = metric(desk.metrics, "cellwarden_gateway_drops_total", fate="dosed")
        assert dosed == len(desk.doses_ul(screen.plan))

        desk.client.export_experiment(screen.id, tmp_path / "result.csv")
        with (tmp_path / "result.csv").open(encoding="utf-8-sig") as file:
            assert float(next(csv.DictReader(file))["ec50_low"]) == low
        with pytest.raises(InputError, match="lid 1 is finished"):
            desk.client.run_lid(screen.id, 1, "dose", desk.machine)

        desk.client.start_over(screen.id, "lid 1", 1)
        desk.client.run_lid(screen.id, 1, "seed", desk.machine)
        eventually(lambda: desk.machine.status.question, pause_s=0.1)
        desk.process.terminate()
        assert desk.process.wait() == 0
        (lid,) = desk.client.screen(screen.id).lids
        assert (lid.attempt, [(s.name, s.state) for s in lid.begun]) == (
            2,
            [("seed", "interrupted")],
        )
        assert (desk.machine.status.state, desk.machine.silent) == ("off", True)

        # Only the lid's journal knows what each drop has had.
        shutil.rmtree(tmp_path / "state" / "lids")
        desk.start()
        with pytest.raises(InputError, match="lost its record of Demo screen lid 1"):
            desk.run(screen, "seed")
        status = {"kind": "printer", "state": "idle", "activity": "Ready."}
        other = rest.Contact(name="Another", key="1" * 32, boot="2" * 32, beat=1, status=status)
        desk.client.contact(other)
        with pytest.raises(InputError, match=f"begun on {NAME}, and must stay there"):
            desk.client.run_lid(screen.id, 1, "seed", desk.client.machines()[0])


def test_a_gateway_killed_mid_dose_on_marlin_doses_no_drop_twice_and_sends_the_lid_once(
    up, project, tmp_path
):
    with Workbench(up, project, tmp_path, firmware="marlin", silence_s=60) as desk:
        client = desk.client
        screen = client.design_screen(DESIGN)
        with pytest.raises(InputError, match="next stage of lid 1 is to seed"):
            client.run_lid(screen.id, 1, "dose", desk.machine)
        assert desk.run(screen, "seed").state == "idle"

        client.run_lid(screen.id, 1, "dose", desk.machine)
        while sum(map(bool, desk.doses_ul(screen.plan).values())) < 4:
            if question := (machine := client.changed(desk.machine, 0.2)).status.question:
                if "from the incubator" in question.text:
                    # For the fourth drop the pump turns, but the controller never says so.
                    desk.bench.inject(Fault(kind="mute", matching=r" E\d", after_lines=3))
                client.answer(machine, **question.suggested)
        stale = desk.machine
        desk.kill()
        lines = desk.bench.terminal.lines
        desk.start()
        assert desk.machine.status.state == "halted"
        step = client.screen(screen.id).lids[0].steps["dose"]
        assert step.state == "interrupted"
        assert "1 in doubt" in step.note
        with pytest.raises(InputError, match="moved on"):
            client.run_lid(screen.id, 1, "dose", stale)
        assert desk.bench.terminal.lines == lines

        assert "1 in doubt" in desk.run(screen, "dose").activity
        assert desk.run(screen, "photograph").state == "idle"
        desk.kill()
        desk.start()
        screen = analysed(client, screen.id)
        low, high = interval(screen)
        assert low < PLANTED_EC50["Etoposide"] < high < 3 * low
        eventually(lambda: metric(desk.metrics, "cellwarden_gateway_spooled") == 0)
        (row,) = project.listing()
        raw = zipfile.ZipFile(
            io.BytesIO(project.call("GET", f"/measurements/{row['id']}/raw").content)
        )
        record = LidRecord.model_validate_json(raw.read("lid 1/lid.json"))
        fates, given_ul = {d.name: d.fate for d in record.drops}, desk.doses_ul(screen.plan)
        assert list(given_ul.values()) == pytest.approx([5] * len(given_ul), rel=0.02)
        assert {name for name, fate in fates.items() if fate != "missing"} == given_ul.keys()
        (doubtful,) = (name for name, fate in fates.items() if fate == "in doubt")
        assert any(doubtful in warning for warning in screen.result.warnings)
