"""`cellwarden models`: a facility's trainings and models."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cellwarden.assay import Assay, Strict, assays
from cellwarden.errors import InputError
from cellwarden_services.cli import listings
from cellwarden_services.cli.facility import HomeFolder, Project, connect
from cellwarden_services.cli.options import Command, Json, with_options
from cellwarden_services.cli.printer import Printer, progress_by_share

if TYPE_CHECKING:
    from cellwarden.platform import rest
    from cellwarden.platform.client import Client

Version = Annotated[int, typer.Argument(help="As `models list` gives it.")]
_RECENT_TRAININGS = 20


def register(app: typer.Typer) -> None:
    models = typer.Typer(help="Train, promote and fetch a facility's models.", no_args_is_help=True)
    models.command("list")(_list)
    train = typer.Typer(no_args_is_help=True)
    for assay in assays().values():
        taught = "labelled samples" if assay.training.from_labels else "corrected images"
        train.command(assay.name, help=f"Train on the project's {taught}.")(_train_command(assay))
    about = "Train a model. It goes on after Ctrl-C. Without --label, graded tiles come first."
    models.add_typer(train, name="train", help=about)
    for command in (trainings, cancel, show, promote, rollback, download):
        models.command()(command)
    app.add_typer(models, name="models")


def _train_command(assay: Assay[Any, Any]) -> Command:
    by_labels = assay.training.from_labels

    @with_options(assay.training.settings, "settings")
    def train(
        settings: Strict,
        group_by: Annotated[
            Literal["donor", "flask", "passage", "medium", "instrument", "none"] | None,
            typer.Option(help="Samples that share this are never split between training and test."),
        ] = None,
        protocol: Annotated[
            str | None, typer.Option(help="Which, if the samples have several.")
        ] = None,
        label: Annotated[
            list[str] | None,
            typer.Option(help="Train on only this label; give it for each.", hidden=not by_labels),
        ] = None,
        wait: Annotated[bool, typer.Option(help="Watch it, and print the model's card.")] = True,
        home: HomeFolder = None,
        project: Project = None,
        as_json: Json = False,
    ) -> None:
        from cellwarden.platform import rest

        if by_labels and group_by is None:
            raise typer.BadParameter(
                "say which samples are alike, or none", param_hint="--group-by"
            )
        with connect(home, project) as client:
            training = client.train(
                rest.TrainingRequest(
                    assay=assay.name,
                    group_by=None if group_by == "none" else group_by,
                    protocol=protocol,
                    labels=tuple(label or ()),
                    settings=settings.model_dump(mode="json"),
                )
            )
            print(f"Training {training.id} has {training.sample_count} samples.", file=sys.stderr)
            if wait:
                show_model(follow(client, training), as_json=as_json)
            elif as_json:
                print(training.model_dump_json())

    return train


def trainings(home: HomeFolder = None, project: Project = None, as_json: Json = False) -> None:
    """List the latest trainings, with their progress or the cause of their failure."""

    def cells(training: rest.Training) -> list[object]:
        news = {
            "running": f"{training.share:.0%} {training.step}",
            "done": f"model {training.model_version}",
            "failed": training.failure and training.failure.cause,
        }
        return [training.id, training.created_at, training.state, news.get(training.state)]

    with connect(home, project) as client:
        latest = islice(client.trainings(), _RECENT_TRAININGS)
        title, columns = f"Trainings of {client.project.name}", ["Id", "Started", "State", ""]
        listings.show(title, latest, columns, cells, as_json=as_json)


def cancel(
    training: Annotated[str, typer.Argument(help="As `models trainings` gives it.")],
    home: HomeFolder = None,
    project: Project = None,
) -> None:
    """Cancel a training."""
    with connect(home, project) as client:
        print(f"Training {client.cancel(training).id} is cancelled.")


def _list(home: HomeFolder = None, project: Project = None, as_json: Json = False) -> None:
    """List the project's models, newest first."""

    def cells(model: rest.Model) -> list[object]:
        version = f"{model.version}{' promoted' * model.promoted}"
        card = model.card
        return [
            version,
            model.created_at,
            card.protocol,
            card.learned,
            card.summary().headline,
        ]

    with connect(home, project) as client:
        columns = ["Version", "Trained", "Protocol", "Learned", "Held out"]
        title = f"Models of {client.project.name}"
        listings.show(title, client.models(), columns, cells, as_json=as_json)


def show(
    version: Version, home: HomeFolder = None, project: Project = None, as_json: Json = False
) -> None:
    """Print a model's card."""
    with connect(home, project) as client:
        show_model(client.model(version), as_json=as_json)


def promote(version: Version, home: HomeFolder = None, project: Project = None) -> None:
    """From now on, use this model for the new samples of its protocol."""
    with connect(home, project) as client:
        print(serving(client.promote(version)))


def rollback(version: Version, home: HomeFolder = None, project: Project = None) -> None:
    """Withdraw a promoted model, so that the one promoted before it serves again."""
    with connect(home, project) as client:
        model = client.roll_back(version)
        print(serving(model) if model else "No promoted model serves that protocol now.")


def download(
    version: Version,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write.")],
    home: HomeFolder = None,
    project: Project = None,
) -> None:
    """Fetch a model as the folder that `--model` takes."""
    with connect(home, project) as client:
        client.download_model(version, out)


def follow(client: Client, training: rest.Training) -> rest.Model:
    with progress_by_share() as tell:
        for latest in client.watch(training):
            tell(latest.share, latest.step or "Waiting for a trainer")
    if latest.model_version is None:
        raise InputError(latest.failure.cause if latest.failure else "the training was cancelled")
    return client.model(latest.model_version)


def show_model(model: rest.Model, *, as_json: bool) -> None:
    if as_json:
        print(model.model_dump_json())
    else:
        summary = model.card.summary()
        title = f"Model {model.version}{' (promoted)' * model.promoted}: {summary.headline}"
        Printer().summary(title, summary, model.card.warnings)


def serving(model: rest.Model) -> str:
    return f"Model {model.version} now serves new samples of {model.card.protocol}."
