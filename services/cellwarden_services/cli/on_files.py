"""The commands that need no server: each assay's own, and `simulate`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from cellwarden.assay import Assay, Refusal, Strict, assays
from cellwarden.errors import InputError
from cellwarden_services.cli.options import Command, Json, Paths, with_options
from cellwarden_services.cli.printer import Printer, progress

Out = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="Also write figures, arrays, CSV and a report here."),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes to use; one a core if left out.")]


def register(app: typer.Typer) -> None:
    simulate = typer.Typer(no_args_is_help=True)
    for assay in assays().values():
        app.command(assay.command, help=assay.description)(_analyse_command(assay))
        simulate.command(assay.name, help=f"Simulate {assay.name}.")(_simulate_command(assay))
    app.add_typer(simulate, name="simulate", help="Write simulated files with their ground truth.")


def _analyse_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.options)
    def analyse(
        paths: Paths, options: Strict, out: Out = None, as_json: Json = False, jobs: Jobs = None
    ) -> None:
        from cellwarden import batch

        printer = Printer(assay, as_json=as_json)
        found = [item for path in paths for item in assay.find(path)]
        entries, refusals = [], []
        with _writing_to(out, printer), batch.run(assay, found, options, out, jobs) as outcomes:
            for outcome in progress(outcomes, len(found), assay.command):
                if isinstance(outcome, Refusal):
                    refusals.append(outcome)
                    printer.refusal(outcome)
                else:
                    entries.append(outcome)
                    printer.result(str(outcome.source), outcome.result)
            if out and entries:
                from cellwarden import report

                page = report.write_all(out, assay, entries, refusals)
                if not as_json:
                    typer.echo(f"Report: {page}")
        printer.finish()

    return analyse


def _simulate_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.simulation)
    def simulate(
        out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write to.")],
        options: Strict,
        count: Annotated[int, typer.Option(min=1, help="How many measurements.")] = 3,
        as_json: Json = False,
    ) -> None:
        printer = Printer(assay, as_json=as_json)
        with _writing_to(out, printer):
            out.mkdir(parents=True, exist_ok=True)
            for index in progress(range(count), count, "simulate"):
                path, truth = assay.simulate(out, index, options)
                print(json.dumps({"source": str(path), "truth": str(truth)}) if as_json else path)
        printer.finish()

    return simulate


@contextmanager
def _writing_to(out: Path | None, printer: Printer) -> Iterator[None]:
    """Turn a folder that cannot be written into one sentence."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, InputError) as error:
        printer.refusal(Refusal(str(out or "cellwarden"), str(error)))
