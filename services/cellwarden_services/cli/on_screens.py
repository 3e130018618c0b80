"""`design` and `dose`: planning a screen, and fitting responses to doses. They need no server."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cellwarden.assay import Refusal
from cellwarden.dose.options import Options
from cellwarden.errors import InputError
from cellwarden_services.cli.options import Json, with_options
from cellwarden_services.cli.printer import Printer, progress, progress_by_share


def register(app: typer.Typer) -> None:
    app.command()(design)
    app.command()(dose)


def design(
    sheet: Annotated[
        Path, typer.Argument(help="The design, as a spreadsheet or as JSON.", readable=False)
    ],
    template: Annotated[
        bool, typer.Option("--template", help="Write an example to SHEET, to fill in.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write the plan, CSV and a sheet to print here."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Plan a spheroid screen: its layout, its solutions and their dosing order."""
    from cellwarden.screens import bench
    from cellwarden.screens.planning import make_plan
    from cellwarden.screens.sheet import read_design, write_template

    printer = Printer()
    with printer.blaming(sheet):
        if template:
            write_template(sheet)
            printer.remark(f"Fill in {sheet}, then run this again without --template.")
            return
        _require_file(sheet, "; --template writes an example")
        plan = make_plan(read_design(sheet))
    with printer.blaming(out):
        page = bench.write_bench(out, plan, [sheet]) if out else None
    if as_json:
        print(json.dumps({"source": str(sheet), "id": plan.id, **plan.model_dump(mode="json")}))
        return
    summary = bench.summarise(plan)
    printer.summary(summary.headline, summary, plan.warnings)
    printer.line(f"Bench sheet: {page}" if page else "--out DIR writes the plan and a bench sheet.")


@with_options(Options)
def dose(
    tables: Annotated[
        list[Path], typer.Argument(help="Spreadsheets of doses and responses.", readable=False)
    ],
    options: Options,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Also write figures, CSV and a report here."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit dose–response curves: each drug's EC50, each pair's synergy, and Z′."""
    from cellwarden.dose import analyse_table, reporting, summary

    printer, found, refusals = Printer(), {}, []
    if out:
        with printer.blaming(out):
            reporting.check_outputs(out, tables)
    for table in progress(tables, len(tables), "dose"):
        try:
            _require_file(table)
            effects = found[table] = analyse_table(table, options)
        except (InputError, OSError) as error:
            refusals.append(Refusal(str(table), str(error)))
            printer.refusal(refusals[-1])
            continue
        if as_json:
            print(*reporting.json_lines(table, effects), sep="\n", flush=True)
            continue
        warnings, synergy = summary.all_warnings(effects), summary.summarise_synergy(effects)
        printer.summary(str(table), summary.summarise(effects), () if synergy.rows else warnings)
        if synergy.rows:
            printer.summary(synergy.headline, synergy, warnings)
    if out and found:
        with printer.blaming(out), progress_by_share("figures"):
            page = reporting.write_report(out, found, refusals)
        if not as_json:
            printer.line(f"Report: {page}")
    printer.finish()


def _require_file(path: Path, hint: str = "") -> None:
    if not path.is_file():
        raise InputError("it is not a file" if path.exists() else f"there is no such file{hint}")
