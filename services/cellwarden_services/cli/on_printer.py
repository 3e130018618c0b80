"""`printer`: runs the hanging-drop printer from a terminal. It needs no server."""

import json
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pydantic import ValidationError

from cellwarden import printing
from cellwarden.assay import Summary
from cellwarden.errors import InputError
from cellwarden.printing.dialogue import Task
from cellwarden.printing.setup import Setup, write_setup
from cellwarden.screens.plan import Plan
from cellwarden.screens.storing import first_problem, read_json
from cellwarden_services.cli.conducting import Conductor
from cellwarden_services.cli.options import Command, Json, with_options
from cellwarden_services.cli.printer import Printer

if TYPE_CHECKING:
    from cellwarden.printing import LidFolder

Folder = Annotated[
    Path | None,
    typer.Option(
        "--printer",
        file_okay=False,
        envvar="CELLWARDEN_PRINTER",
        help="The folder of the printer's setup and calibration.",
        show_default="`printer` in Cellwarden's home",
    ),
]
Simulated = Annotated[bool, typer.Option("--simulated", help="Use a simulated printer.")]
Yes = Annotated[bool, typer.Option("--yes", help="Let a simulated printer answer its questions.")]
PlanFile = Annotated[Path, typer.Argument(help="What `cellwarden design --out` wrote.")]
LidPath = Annotated[Path, typer.Argument(help="This lid's own folder.")]
Number = Annotated[int | None, typer.Option("--lid", min=1, help="Which of the plan's lids.")]
_UPKEEP: dict[Task, str] = {
    "check": "Home the printer, move it to the lid's holder, and take a picture.",
    "calibrate-pump": "Find the pump's volume by weighing water.",
    "calibrate-camera": "Find the camera's scale and its offset from the nozzle.",
    "flush": "Flush the tube with water.",
}
_LATER_STAGES: dict[Task, str] = {
    "dose": "Dose a lid, a day after its seeding. Run it again to resume.",
    "photograph": "Photograph a lid, a day after its dosing. Run it again to resume.",
}


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True)
    group.command()(setup)
    group.command()(simulate)
    for task, about in _UPKEEP.items():
        group.command(task, help=about)(_upkeep_command(task))
    group.command()(dry_run)
    group.command()(seed)
    for task, about in _LATER_STAGES.items():
        group.command(task, help=about)(_stage_command(task))
    group.command()(resume)
    group.command()(status)
    app.add_typer(group, name="printer", help="Seed, dose and photograph hanging drops.")


@with_options(Setup)
def setup(options: Setup, printer: Folder = None) -> None:
    """Describe a real printer. Positions are the nozzle's, in machine coordinates once homed."""
    from cellwarden.printing.bench.simulation import SIMULATION_FILE

    folder, out = _folder(printer, simulated=False), Printer()
    with out.blaming(folder):
        if (folder / SIMULATION_FILE).exists():
            raise InputError("a simulated printer is set up there; choose another folder")
        file = write_setup(folder, options)
    out.line(f"Wrote {file}. Next: `cellwarden printer check`, then both calibrations.")


def simulate(
    firmware: Annotated[Literal["grbl", "grblhal", "marlin"], typer.Option()] = "grblhal",
    speed: Annotated[
        float | None, typer.Option(help="Times as fast as a real one.", show_default="no waiting")
    ] = None,
    ec50: Annotated[
        list[str] | None, typer.Option(metavar="DRUG=DOSE", help="Plant a drug's potency.")
    ] = None,
    lost_share: Annotated[float, typer.Option(help="Of the drops, in each incubation.")] = 0.02,
    seed: int = 0,
    printer: Folder = None,
) -> None:
    """Change the printer that --simulated uses."""
    folder, out = _folder(printer, simulated=True), Printer()
    curves = {drug: {"ec50": dose} for drug, _, dose in (e.rpartition("=") for e in ec50 or ())}
    if "" in curves:
        raise typer.BadParameter("write it as DRUG=DOSE", param_hint="--ec50")
    given = {"firmware": firmware, "speed": speed, "lost_share": lost_share, "seed": seed}
    try:
        simulation = printing.Simulation.model_validate({**given, "curves": curves})
    except ValidationError as error:
        raise typer.BadParameter(first_problem(error)) from None
    with out.blaming(folder):
        printing.set_up_simulated(folder, simulation)
    out.line(f"A simulated {firmware} printer is set up in {folder}.")


def _upkeep_command(task: Task) -> Command:
    def command(printer: Folder = None, simulated: Simulated = False, yes: Yes = False) -> None:
        _conduct(task, None, printer, simulated, yes)

    return command


def dry_run(
    plan: PlanFile,
    number: Number = None,
    printer: Folder = None,
    simulated: Simulated = False,
    yes: Yes = False,
) -> None:
    """Pass the nozzle over every drop of an empty lid, and pump nothing."""
    planned = _read_plan(plan)
    with TemporaryDirectory() as folder:
        with Printer().blaming(plan):
            lid = printing.LidFolder.create(Path(folder), planned, number or 1)
        _conduct("dry-run", lid, printer, simulated, yes)


def seed(
    plan: PlanFile,
    folder: LidPath,
    number: Number = None,
    name: Annotated[str | None, typer.Option(help="What is written on the lid.")] = None,
    printer: Folder = None,
    simulated: Simulated = False,
    yes: Yes = False,
) -> None:
    """Seed one lid of a plan, into a new folder. Run it again to resume."""
    planned = _read_plan(plan)
    with Printer().blaming(folder):
        if number is None and len(planned.lids) > 1:
            raise InputError(f"the plan has {len(planned.lids)} lids; say which with --lid")
        lid = printing.LidFolder.create(folder, planned, number or 1, name)
    _conduct("seed", lid, printer, simulated, yes)


def _stage_command(task: Task) -> Command:
    def command(
        folder: LidPath, printer: Folder = None, simulated: Simulated = False, yes: Yes = False
    ) -> None:
        with Printer().blaming(folder):
            lid = printing.LidFolder(folder)
        _conduct(task, lid, printer, simulated, yes)

    return command


def resume(printer: Folder = None, simulated: Simulated = False, yes: Yes = False) -> None:
    """Go on with the stage that this printer left unfinished, even one that its gateway began."""
    folder = _folder(printer, simulated=simulated)
    with Printer().blaming(folder):
        lid = printing.LidFolder(printing.Station(folder).last_lid())
        if (stage := lid.next_stage()) is None or lid.stages()[stage].state != "interrupted":
            raise InputError(f"no stage of {lid.name} is unfinished; its folder is {lid.path}")
    _conduct(stage, lid, printer, simulated, yes)


def status(folder: LidPath, as_json: Json = False) -> None:
    """Show how far a lid has got, and each drop that has not simply been dosed."""
    out = Printer()
    with out.blaming(folder):
        lid = printing.LidFolder(folder)
        record, stages, stage, due = lid.record(), lid.stages(), lid.next_stage(), lid.due()
    states: dict[str, str] = {name: found.state for name, found in stages.items()}
    if as_json:
        head = {"source": str(folder), "name": lid.name, "stages": states, "next_stage": stage}
        rest = record.model_dump(mode="json", exclude={"plan"})
        print(json.dumps({**head, "due": due and due.isoformat(), **rest}))
        return
    when = f", due {due.astimezone():%a %d %b %H:%M}" if due else ""
    title = f"{lid.name}{' (simulated)' * record.simulated}: "
    title += f"next is {stage}{when}" if stage else "finished"
    flagged = [(d.name, d.fate, d.note) for d in record.drops if d.note not in printing.TO_COME]
    out.summary(title, Summary(title, states, ("drop", "fate", "why"), flagged), record.warnings)


def _folder(given: Path | None, *, simulated: bool) -> Path:
    from cellwarden_services.cli.local.home import Home

    return given or Home(None).path / ("simulated-printer" if simulated else "printer")


def _read_plan(path: Path) -> Plan:
    with Printer().blaming(path):
        file = path / "plan.json" if path.is_dir() else path
        if not file.is_file() or file.suffix.casefold() != ".json":
            raise InputError("that is no plan; `cellwarden design SHEET --out DIR` writes one")
        return read_json(file, Plan, "a plan")


def _conduct(
    task: Task, lid: LidFolder | None, printer: Path | None, simulated: bool, yes: bool
) -> None:
    folder, out = _folder(printer, simulated=simulated), Printer()
    with out.blaming(folder):
        if simulated:
            printing.set_up_simulated(folder)
        with printing.Station(folder) as station:
            with out.blaming(lid.path if lid and task != "dry-run" else folder):
                run = printing.Run(station, task, lid, unattended=yes)
            ended = Conductor(run, attended=not yes).conduct()
    if ended.state != "done":
        out.remark(ended.step)
        raise typer.Exit(1)
    out.line(ended.step + " (Simulated.)" * ended.simulated)
    if lid and task == "photograph":
        out.line(f"Next: cellwarden spheroids {shlex.quote(str(lid.path))}")
