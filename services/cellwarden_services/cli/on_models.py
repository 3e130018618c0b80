"""`train` and `classify`. They need no server."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import create_model

from cellwarden.assay import Analysis, Assay, Cell, Refusal, Source, Strict, assays
from cellwarden.learning.classes import some_of
from cellwarden.learning.model import LOGS, Model
from cellwarden.learning.verdict import Verdict
from cellwarden_services.cli.on_files import analyse, load_model, refuse_model
from cellwarden_services.cli.options import (
    AllowSimulated,
    Command,
    Jobs,
    Json,
    Out,
    Paths,
    jobs_option,
    with_options,
)
from cellwarden_services.cli.printer import Printer, progress, progress_by_share


def register(app: typer.Typer) -> None:
    train = typer.Typer(no_args_is_help=True)
    for assay in assays().values():
        about = f"Train a model for `cellwarden {assay.command} --model`, and score it."
        train.command(assay.name, help=about)(_train_command(assay))
    app.add_typer(train, name="train", help="Train a model on your own samples, and score it.")
    app.command("classify", help="Label measurements with a trained model.")(_classify_command())


def load_examples(
    assay: Assay[Any, Any], folder: Path, options: Strict, printer: Printer, jobs: int | None
) -> list[Any]:
    """What a folder has to teach. The command ends here if that is nothing."""
    from cellwarden import batch

    def analyses(sources: Sequence[Source]) -> Iterator[Analysis[Any] | Refusal]:
        with batch.run(assay, sources, options, jobs=jobs, keep_arrays=True) as outcomes:
            for outcome in progress(outcomes, len(sources), assay.command):
                yield outcome if isinstance(outcome, Refusal) else outcome.analysis()

    examples = []
    with printer.blaming(folder):
        for item in assay.learning().read(folder, options, analyses):
            if isinstance(item, Refusal):
                printer.refusal(item)
            else:
                examples.append(item)
    if not examples:
        raise typer.Exit(1)
    return examples


def _train_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.training.options)
    @with_options(assay.training.settings, "settings")
    def train(
        data: Annotated[Path, typer.Argument(help=assay.training.data)],
        out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the model.")],
        settings: Strict,
        options: Strict,
        as_json: Json = False,
        jobs: Annotated[int | None, jobs_option(shown=assay.training.from_labels)] = None,
    ) -> None:
        from cellwarden.report.model import write_card

        printer = Printer()
        with printer.blaming(out):
            Model.check_destination(out)
        assay.learning().check_installed()
        examples = load_examples(assay, data, options, printer, jobs)
        with printer.blaming(data), progress_by_share() as tell:
            model = assay.learning().train(examples, settings, tell, out / LOGS)
        with printer.blaming(out):
            model.save(out)
            page = write_card(out, model.card)
        if as_json:
            card = model.card.model_dump(mode="json", exclude={"samples", "sha256"})
            print(json.dumps({"source": str(data), "model": str(out), **card.pop("score"), **card}))
        else:
            summary = model.card.summary()
            printer.summary(f"{out}: {summary.headline}", summary, model.card.warnings)
            typer.echo(f"Report: {page}")
        printer.finish()

    return train


def _classify_command() -> Command:
    """It takes the options of every assay that classifies, since the model says which is meant."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for assay in assays().values()
        if assay.training.classifies or assay.training.labels_images
        for name, field in assay.options.model_fields.items()
    }

    @with_options(create_model("AnyOptions", __base__=Strict, **fields))
    def classify(
        model: Annotated[Path, typer.Argument(help="A folder made by `cellwarden train`.")],
        paths: Paths,
        options: Strict,
        allow_simulated: AllowSimulated = False,
        out: Out = None,
        as_json: Json = False,
        jobs: Jobs = None,
    ) -> None:
        loaded = load_model(model, out)
        assay = assays()[loaded.card.assay]
        if not (assay.training.classifies or assay.training.labels_images):
            refuse_model(model, loaded)
        own = assay.options(**options.model_dump(include=set(assay.options.model_fields)))
        if assay.training.labels_images:
            found = [item for path in paths for item in assay.find(path, own)]
            sources = [item for item in found if isinstance(item, Source)]
            labelled = assay.label_images(sources, own, loaded, allow_simulated=allow_simulated)
            with Printer().blaming(model):
                _show_labels(
                    chain((i for i in found if isinstance(i, Refusal)), labelled), out, as_json
                )
            return
        analyse(
            assay,
            paths,
            own,
            out=out,
            as_json=as_json,
            jobs=jobs,
            model=loaded,
            allow_simulated=allow_simulated,
        )

    return classify


def _show_labels(
    labelled: Iterable[tuple[str, Verdict] | Refusal], out: Path | None, as_json: bool
) -> None:
    """A line for each small image, and with `out` a table of them."""
    from cellwarden.tables import write_csv

    printer, sources, warnings = Printer(), list[str](), dict[str, list[str]]()

    def shown() -> Iterator[dict[str, Cell]]:
        for item in labelled:
            if isinstance(item, Refusal):
                printer.refusal(item)
                continue
            source, verdict = item
            if as_json:
                print(json.dumps({"source": source, **verdict.model_dump(mode="json")}))
            else:
                printer.line(f"{source}: {verdict.summary().headline}")
                sources.append(source)
                for warning in verdict.warnings:
                    warnings.setdefault(warning, []).append(source)
            yield {"source": source, **verdict.record()}

    if out:
        out.mkdir(parents=True, exist_ok=True)
        write_csv(out / "results.csv", shown())
    else:
        deque(shown(), 0)
    for warning, warned in warnings.items():
        whose = f"{some_of(warned, 3)}: " if len(warned) < len(sources) else ""
        printer.line(f" ! {whose}{warning}")
    printer.finish()
