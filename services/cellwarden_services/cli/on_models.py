"""`train` and `classify`. They need no server."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import create_model

from cellwarden import learning
from cellwarden.assay import Assay, Refusal, Strict, assays
from cellwarden.errors import InputError
from cellwarden.learning.classifier_card import Settings
from cellwarden.learning.model import LOGS
from cellwarden_services.cli.on_files import analyse
from cellwarden_services.cli.options import Command, Jobs, Json, Out, Paths, with_options
from cellwarden_services.cli.printer import Printer, progress, progress_by_share

if TYPE_CHECKING:
    from cellwarden.learning import Example

Data = Annotated[
    Path,
    typer.Argument(
        help="A folder with a subfolder for each class, or with a labels.csv of file,label[,group]."
    ),
]


def register(app: typer.Typer) -> None:
    train = typer.Typer(no_args_is_help=True)
    for assay in assays().values():
        train.command(assay.name, help=f"Learn labels from {assay.name}.")(_train_command(assay))
    app.add_typer(train, name="train", help="Learn labels from measurements, and score the model.")
    app.command("classify", help="Label measurements with a trained model.")(_classify_command())


def load_examples(
    assay: Assay[Any, Any], folder: Path, options: Strict, printer: Printer, jobs: int | None = None
) -> "list[Example]":
    """Analyse a labelled folder. Labels that cannot be learned end the command before that."""
    from cellwarden import batch

    labelled = []
    for item in learning.find_labelled(assay, folder, options):
        if isinstance(item, Refusal):
            printer.refusal(item)
        else:
            labelled.append(item)
    if not labelled:
        raise typer.Exit(1)
    with printer.blaming(folder):
        learning.check_labels([item.label for item in labelled])
    examples = []
    sources = [item.source for item in labelled]
    with batch.run(assay, sources, options, jobs=jobs, keep_arrays=True) as outcomes:
        shown = progress(outcomes, len(sources), assay.command)
        for item, outcome in zip(labelled, shown, strict=True):
            if isinstance(outcome, Refusal):
                printer.refusal(outcome)
            else:
                name = str(item.source).removeprefix(f"{folder}/")
                examples.append(learning.Example(name, item.label, item.group, outcome.analysis()))
    if not examples:
        raise typer.Exit(1)
    return examples


def _train_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.options)
    @with_options(Settings, "settings")
    def train(
        data: Data,
        out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the model.")],
        settings: Settings,
        options: Strict,
        as_json: Json = False,
        jobs: Jobs = None,
    ) -> None:
        from cellwarden.report.model import write_card

        # A package that is missing should show before the measurements are analysed.
        train = learning.train
        printer = Printer()
        with printer.blaming(out):
            learning.Model.check_destination(out)
        examples = load_examples(assay, data, options, printer, jobs)
        with printer.blaming(data), progress_by_share() as tell:
            model = train(assay, examples, settings, progress=tell, logs=out / LOGS)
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
    """It takes every assay's options, since the model says which assay is meant."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for assay in assays().values()
        for name, field in assay.options.model_fields.items()
    }

    @with_options(create_model("AnyOptions", __base__=Strict, **fields))
    def classify(
        model: Annotated[Path, typer.Argument(help="A folder made by `cellwarden train`.")],
        paths: Paths,
        options: Strict,
        allow_simulated: Annotated[
            bool,
            typer.Option(
                "--allow-simulated", help="Let a model of simulated samples judge real ones."
            ),
        ] = False,
        out: Out = None,
        as_json: Json = False,
        jobs: Jobs = None,
    ) -> None:
        try:
            loaded = learning.Model.load(model)
            classifier = learning.Classifier(loaded, allow_simulated=allow_simulated)
        except InputError as error:
            sys.exit(str(Refusal(str(model), str(error))))
        if out and out.resolve() == model.resolve():
            raise typer.BadParameter("that is the model's own folder", param_hint="--out")
        assay = classifier.assay
        own = assay.options(**options.model_dump(include=set(assay.options.model_fields)))
        analyse(assay, paths, own, out=out, as_json=as_json, jobs=jobs, classifier=classifier)

    return classify
