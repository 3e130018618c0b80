"""Each assay's own command, and `simulate`. They need no server."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from cellwarden import learning
from cellwarden.assay import Analysis, Assay, Compared, Refusal, Source, Strict, Together, assays
from cellwarden.errors import InputError
from cellwarden_services.cli.options import (
    AllowSimulated,
    Command,
    Jobs,
    Json,
    Out,
    Paths,
    with_options,
)
from cellwarden_services.cli.printer import Printer, progress, progress_by_share

if TYPE_CHECKING:
    from cellwarden.batch import Done, Outcome
    from cellwarden.learning import Classifier, Model
    from cellwarden.report import Entry


def register(app: typer.Typer) -> None:
    simulate = typer.Typer(no_args_is_help=True)
    for assay in assays().values():
        app.command(assay.command, help=assay.description)(_analyse_command(assay))
        simulate.command(assay.name, help=f"Simulate {assay.name}.")(_simulate_command(assay))
    app.add_typer(simulate, name="simulate", help="Write simulated files with their ground truth.")


def analyse(
    assay: Assay[Any, Any],
    paths: Sequence[Path],
    options: Strict,
    *,
    out: Path | None,
    as_json: bool,
    jobs: int | None,
    model: Model | None,
    allow_simulated: bool,
    sheet: Path | None = None,
) -> None:
    """Print the result of every measurement found, with its verdict if the model classifies.

    With a `sheet` of flow cytometry's values, each JSON line waits for the agreement of them all.
    """
    from cellwarden import batch, report

    printer, classifier = Printer(), None
    if model and assay.training.classifies:
        classifier, model = learning.Classifier(model, allow_simulated=allow_simulated), None
    found = [item for path in paths for item in assay.find(path, options)]
    entries, refusals = [], []
    measured = _read_sheet(sheet, found, model) if sheet else {}
    start = partial(
        batch.run,
        assay,
        found,
        options,
        out,
        jobs,
        keep_arrays=classifier is not None,
        model=model,
        allow_simulated=allow_simulated,
    )
    with printer.blaming(out), _followed(start, len(found), assay.command) as outcomes:
        for outcome in outcomes:
            entry = outcome if isinstance(outcome, Refusal) else _judged(outcome, classifier)
            if isinstance(entry, Refusal):
                refusals.append(entry)
                printer.refusal(entry)
                continue
            entries.append(entry)
            if as_json:
                print(end="" if sheet else f"{entry.json_line()}\n", flush=True)
            elif entry.verdict:
                summary = entry.verdict.summary()
                printer.summary(f"{entry.source}: {summary.headline}", summary, entry.warnings)
            else:
                printer.summary(str(entry.source), assay.summarise(entry.result), entry.warnings)
        pools = not as_json and sum(bool(assay.part(entry.result)) for entry in entries) > 1
        is_needed = out or sheet or pools
        together = assay.together(_compared(entries, measured)) if is_needed else Together({})
        if sheet and as_json:
            for entry in entries:
                own = measured.get(str(entry.source))
                print(entry.json_line(cytometry=own, agreement=together.records))
        elif together.agreement:
            printer.summary(together.agreement.headline, together.agreement)
        if pools and together.pooled:
            printer.summary("All together", together.pooled.summary, together.pooled.warnings)
        if out and entries:
            page = report.write_all(out, assay, entries, refusals, together)
            if not as_json:
                typer.echo(f"Report: {page}")
    printer.finish()


def _read_sheet(
    sheet: Path, found: Sequence[Source | Refusal], model: Model | None
) -> Mapping[str, Mapping[str, float]]:
    from cellwarden.learning.classes import some_of
    from cellwarden_services.cli import cytometry

    if model is None:
        raise typer.BadParameter("shares need --model too", param_hint="--cytometry")
    if not (sources := [item for item in found if isinstance(item, Source)]):
        return {}
    with Printer().blaming(sheet):
        measured, strangers = cytometry.read(
            sheet, sources, {member.label for member in model.card.samples}
        )
    if strangers:
        Printer().remark(f"{sheet}: no measurement here is called {some_of(strangers)}")
    return measured


def _compared(
    entries: Sequence[Entry], measured: Mapping[str, Mapping[str, float]]
) -> list[Compared[Any]]:
    return [
        Compared(
            entry.source.name,
            None,
            "",
            entry.result,
            partial(Analysis, entry.result, {}),
            measured.get(str(entry.source), {}),
        )
        for entry in entries
    ]


@contextmanager
def _followed(
    start: Callable[..., AbstractContextManager[Iterator[Outcome]]], total: int, description: str
) -> Iterator[Iterable[Outcome]]:
    """A run's outcomes, with a bar of the measurements done, or of the only one's own steps."""
    if total > 1:
        with start() as outcomes:
            yield progress(outcomes, total, description)
    else:
        with progress_by_share(description) as tell, start(progress=tell) as outcomes:
            done = list(outcomes)
        yield done


def load_model(folder: Path, out: Path | None) -> Model:
    if out and out.resolve() == folder.resolve():
        raise typer.BadParameter("that is the model's own folder", param_hint="--out")
    with Printer().blaming(folder):
        return learning.Model.load(folder)


def refuse_model(folder: Path, model: Model) -> NoReturn:
    """Point to the command that takes this model."""
    own = assays()[model.card.assay]
    cause = f"it is a {own.name} model, which `cellwarden {own.command} --model` takes"
    with Printer().blaming(folder):
        raise InputError(cause)


def _judged(done: Done, classifier: Classifier | None) -> Entry | Refusal:
    if classifier is None:
        return done.entry
    (verdict,) = classifier.classify([done.analysis()])
    if isinstance(verdict, Exception):
        return Refusal(str(done.entry.source), str(verdict))
    return replace(done.entry, verdict=verdict)


def _analyse_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.options)
    def command(
        paths: Paths,
        options: Strict,
        model: Annotated[
            Path | None, typer.Option(help=f"A folder made by `cellwarden train {assay.name}`.")
        ] = None,
        allow_simulated: AllowSimulated = False,
        cytometry: Annotated[
            Path | None,
            typer.Option(
                help="A sheet to compare the shares with: a column file, and one for each class.",
                hidden=not assay.takes_cytometry,
            ),
        ] = None,
        out: Out = None,
        as_json: Json = False,
        jobs: Jobs = None,
    ) -> None:
        if cytometry and not assay.takes_cytometry:
            raise typer.BadParameter("this assay gives no shares", param_hint="--cytometry")
        loaded = load_model(model, out) if model else None
        if model and loaded and loaded.card.assay != assay.name:
            refuse_model(model, loaded)
        analyse(
            assay,
            paths,
            options,
            out=out,
            as_json=as_json,
            jobs=jobs,
            model=loaded,
            allow_simulated=allow_simulated,
            sheet=cytometry,
        )

    return command


def _simulate_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.simulation)
    def simulate(
        out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write to.")],
        options: Strict,
        count: Annotated[int, typer.Option(min=1, help="How many measurements.")] = 3,
        cohort: Annotated[
            str | None,
            typer.Option(help="Write a set to train on, such as demo, in their place."),
        ] = None,
        as_json: Json = False,
    ) -> None:
        if cohort and cohort not in (cohorts := assay.learning().cohorts):
            raise typer.BadParameter(f"choose one of {', '.join(cohorts)}", param_hint="--cohort")
        printer = Printer()
        with printer.blaming(out):
            out.mkdir(parents=True, exist_ok=True)
            written: Iterator[tuple[Path, Path]] = (
                assay.learning().write_cohort(cohort, out, options)
                if cohort
                else (
                    assay.simulate(out, i, options)
                    for i in progress(range(count), count, "simulate")
                )
            )
            for path, truth in written:
                print(json.dumps({"source": str(path), "truth": str(truth)}) if as_json else path)

    return simulate
