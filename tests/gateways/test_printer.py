"""The printer's gateway without its facility."""

from typer.testing import CliRunner

from cellwarden.assay import assays
from cellwarden.platform import rest
from cellwarden.printing import Simulation, Station, set_up_simulated
from cellwarden_services.cli.main import app
from cellwarden_services.gateways.printer.machine import Printer
from cellwarden_services.gateways.printer.shelf import Shelf
from cellwarden_services.gateways.spool import Spool
from tests.platform.probes import eventually
from tests.printing.rig import plan_of


def test_a_stage_that_the_gateway_began_is_finished_at_the_terminal_and_then_reported(tmp_path):
    set_up_simulated(folder := tmp_path / "printer", Simulation())
    spool = Spool(tmp_path / "state", rest.SCREEN_ASSAY, "printer", 0)
    place = tmp_path / "state" / "lids", spool, assays()[rest.SCREEN_ASSAY].options()
    job = rest.LidJob(
        experiment_id="1" * 32, screen="S", plan=plan_of(), lid=1, attempt=1, task="seed", begun=()
    )
    order = {"id": "2" * 32, "revision": 1, "question_id": None, "within_s": 9}
    with Station(folder) as station:
        printer = Printer(station, Shelf(*place))
        printer.obey(
            rest.Delivery(action=rest.RUN_LID, arguments=job.model_dump(mode="json"), **order)
        )
        eventually(lambda: printer.status().question, pause_s=0.02)
        resume = ["printer", "resume", "--yes", "--printer", str(folder)]
        assert "stop that first" in CliRunner().invoke(app, resume).stderr
        printer.switch_off()
    assert "Seeded 19 drops" in CliRunner().invoke(app, resume).stdout
    assert [(step.name, step.state) for step in Shelf(*place).steps()] == [("seed", "done")]
