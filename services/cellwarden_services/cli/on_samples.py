"""`submit`, `samples` and `reprocess`."""

import re
import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from pydantic import Field, ValidationError

from cellwarden.assay import Assay, Refusal, Source, Strict, assays
from cellwarden_services.cli import listings
from cellwarden_services.cli.facility import HomeFolder, Project, connect
from cellwarden_services.cli.options import Command, Json, Paths, with_options
from cellwarden_services.cli.printer import Printer, progress

if TYPE_CHECKING:
    from cellwarden.platform import rest


def _checked(ids: list[str] | None) -> list[str] | None:
    for key in ids or ():
        if not re.fullmatch("[0-9a-f]{32}", key):
            raise typer.BadParameter(f"{key!r} is not an id; --search finds samples by name")
    return ids


Ids = Annotated[
    list[str] | None,
    typer.Argument(help="As `submit` and `samples list` give them.", callback=_checked),
]
Wait = Annotated[bool, typer.Option("--wait", help="Print the results.")]


class Fields(Strict):
    label: str | None = Field(default=None, description="What the cells are known to be.")
    donor: str | None = Field(default=None, description="Whom the cells came from.")
    flask: str | None = Field(default=None, description="The flask that they came from.")
    passage: str | None = Field(default=None, description="Their passage.")
    medium: str | None = Field(default=None, description="The medium that they are in.")
    cytometry: str | None = Field(
        default=None, description="Each class's share by flow cytometry, as in 'live 90%, dead 8%'."
    )
    instrument: str | None = Field(default=None, description="What measured them.")

    def changes(self) -> rest.Changes:
        from cellwarden.platform import rest

        try:
            return rest.Changes(**self.model_dump(exclude_none=True))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            raise typer.BadParameter(cause, param_hint=f"--{problem['loc'][0]}") from None


class Conditions(Strict):
    search: str | None = Field(default=None, description="Only names that hold this text.")
    label: str | None = Field(default=None, description="Only samples with this label.")
    instrument: str | None = Field(default=None, description="Only this instrument's.")
    state: Literal["pending", "done", "failed"] | None = Field(
        default=None, description="Only samples in this state."
    )

    def filter(self) -> rest.Filter:
        from cellwarden.platform import rest

        return rest.Filter(**self.model_dump())


def register(app: typer.Typer) -> None:
    submit = typer.Typer(help="Upload measurements to a facility.", no_args_is_help=True)
    for assay in assays().values():
        submit.command(assay.name, help=assay.description)(_submit_command(assay))
    app.add_typer(submit, name="submit")
    samples = typer.Typer(help="List, label and export a facility's samples.", no_args_is_help=True)
    for name, command in {"list": _list, "set": _set, "import": _import, "export": _export}.items():
        samples.command(name)(command)
    app.add_typer(samples, name="samples")
    app.command()(reprocess)


def _submit_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.options)
    @with_options(Fields, "fields")
    def command(
        paths: Paths,
        options: Strict,
        fields: Fields,
        home: HomeFolder = None,
        project: Annotated[str | None, typer.Option(help="The project; made if new.")] = None,
        name: Annotated[
            str | None, typer.Option(help="The sample's name.", show_default="the file's")
        ] = None,
        labelled: Annotated[
            bool,
            typer.Option(
                "--labelled",
                help="Each path is a folder of the kind that `train` reads.",
                hidden=not assay.training.from_labels,
            ),
        ] = False,
        group_as: Annotated[
            Literal["flask", "donor"],
            typer.Option(
                help="What the groups in a labels.csv are.", hidden=not assay.training.from_labels
            ),
        ] = "flask",
        wait: Wait = False,
        as_json: Json = False,
    ) -> None:
        from cellwarden_services.cli import submit

        if labelled and fields.label:
            raise typer.BadParameter("--labelled gives the labels", param_hint="--label")
        printer = Printer()
        with connect(home, project, create=True) as client:
            found = (
                submit.find_labelled(assay, paths, options, group_as)
                if labelled
                else submit.find(assay, paths, options)
            )
            uploads = submit.upload(client, assay, found, options, printer, fields.changes(), name)
            if wait:
                # All is uploaded first, so that no worker idles and Ctrl-C later loses nothing.
                accepted = list(uploads)
                for source, pending in progress(accepted, len(accepted), "Waiting"):
                    submit.show_outcome(source, client.wait(pending), printer, as_json=as_json)
            else:
                for source, measurement in uploads:
                    submit.show_accepted(source, measurement, as_json=as_json)
        printer.finish()

    return command


@with_options(Conditions, "conditions")
def _list(
    conditions: Conditions,
    limit: Annotated[int, typer.Option(min=1, help="How many at most.")] = 50,
    home: HomeFolder = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List samples with their results, newest first."""
    from cellwarden_services.cli.submit import answer_of

    def cells(row: rest.Row) -> list[object]:
        done = row.result if row.state == "done" else None
        answer = answer_of(row.assay, done) if done else row.state
        outcome = f"failed: {row.failure.cause}" if row.failure else answer
        return [row.id, row.created_at, row.sample.name, row.sample.label, outcome]

    with connect(home, project) as client:
        rows = islice(client.measurements(conditions.filter()), limit)
        columns = ["Id", "Arrived", "Sample", "Label", "Result"]
        listings.show(f"Samples of {client.project.name}", rows, columns, cells, as_json=as_json)


@with_options(Fields, "fields")
def _set(
    fields: Fields,
    ids: Ids = None,
    search: Annotated[
        str | None, typer.Option(help="Every sample whose name holds this text, too.")
    ] = None,
    home: HomeFolder = None,
    project: Project = None,
) -> None:
    """Set the label and other fields of samples. An empty value clears one."""
    search = search and search.strip()
    if not (ids or search) or fields == Fields():
        raise typer.BadParameter("give ids or --search, and a field to set, such as --label")
    with connect(home, project) as client:
        found = client.measurements(Conditions(search=search).filter()) if search else ()
        chosen = list(dict.fromkeys([*(ids or ()), *(row.id for row in found)]))
        print(f"Changed {len(client.edit(chosen, fields.changes()))} of {len(chosen)} samples.")


def _import(
    sheet: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a sample column.")],
    home: HomeFolder = None,
    project: Project = None,
) -> None:
    """Set label, donor, flask, cytometry and so on from a sample sheet: all of it, or none."""
    printer = Printer()
    with connect(home, project) as client, printer.blaming(sheet):
        report = client.import_sheet(sheet)
    for problem in report.problems:
        printer.refusal(Refusal(f"{sheet}, line {problem.line} ({problem.name})", problem.cause))
    if not report.applied:
        sys.exit("Nothing was changed.")
    print(f"Changed {report.changed} of {report.matched} samples.")
    if report.ignored_columns:
        print(f"Columns that were not used: {', '.join(map(repr, report.ignored_columns))}.")


@with_options(Conditions, "conditions")
def _export(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="A .csv or .xlsx file to write.")],
    conditions: Conditions,
    home: HomeFolder = None,
    project: Project = None,
) -> None:
    """Write samples with their results and verdicts to a spreadsheet."""
    with connect(home, project) as client:
        client.export(file, conditions.filter())


@with_options(Conditions, "conditions")
def reprocess(
    conditions: Conditions,
    ids: Ids = None,
    everything: Annotated[bool, typer.Option("--all", help="Every sample.")] = False,
    reanalyse: Annotated[
        bool, typer.Option("--reanalyse", help="Start again from the raw files.")
    ] = False,
    wait: Wait = False,
    home: HomeFolder = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Give a facility's samples a new result, with the model that is promoted now."""
    from cellwarden_services.cli.submit import show_outcome

    if bool(ids) == (everything or conditions != Conditions()):
        raise typer.BadParameter("give either ids, or --all or a condition such as --label")
    printer = Printer()
    with connect(home, project) as client:
        chosen = ids or [row.id for row in client.measurements(conditions.filter())][::-1]
        started = client.reprocess(chosen, reanalyse=reanalyse)
        for busy in sorted(set(chosen) - set(started)):
            printer.refusal(Refusal(busy, "it is still being worked on"))
        print(f"Reprocessing {len(started)} samples.", file=sys.stderr)
        for key in progress(started, len(started), "Waiting") if wait else ():
            done = client.wait(client.measurement(key))
            show_outcome(Source(Path(done.sample.name), ()), done, printer, as_json=as_json)
    printer.finish()
