"""`cellwarden models`: a facility's trainings and models."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cellwarden.errors import InputError
from cellwarden.learning.classifier_card import Settings
from cellwarden_services.cli import listings
from cellwarden_services.cli.facility import HomeFolder, Project, connect
from cellwarden_services.cli.options import Json, with_options
from cellwarden_services.cli.printer import Printer, progress_by_share

if TYPE_CHECKING:
    from cellwarden.platform import rest
    from cellwarden.platform.client import Client

Version = Annotated[int, typer.Argument(help="As `models list` gives it.")]
_RECENT_TRAININGS = 20


def register(app: typer.Typer) -> None:
    models = typer.Typer(help="Train, promote and fetch a facility's models.", no_args_is_help=True)
    models.command("list")(_list)
    for command in (train, trainings, cancel, show, promote, rollback, download):
        models.command()(command)
    app.add_typer(models, name="models")


@with_options(Settings, "settings")
def train(
    assay: Annotated[str, typer.Argument(help="Such as relaxometry.")],
    group_by: Annotated[
        Literal["donor", "flask", "passage", "medium", "instrument", "none"],
        typer.Option(help="Samples that share this are never split between training and test."),
    ],
    settings: Settings,
    protocol: Annotated[
        str | None, typer.Option(help="Which, if the labelled samples have several.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="Train on only this label; give it for each.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Watch it, and print the model's card.")] = True,
    home: HomeFolder = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Train on the project's labelled samples. It goes on in the facility after Ctrl-C."""
    from cellwarden.platform import rest

    with connect(home, project) as client:
        training = client.train(
            rest.TrainingRequest(
                assay=assay,
                group_by=None if group_by == "none" else group_by,
                protocol=protocol,
                labels=tuple(label or ()),
                settings=settings,
            )
        )
        print(f"Training {training.id} has {training.sample_count} samples.", file=sys.stderr)
        if wait:
            show_model(follow(client, training), as_json=as_json)
        elif as_json:
            print(training.model_dump_json())


def trainings(home: HomeFolder = None, project: Project = None, as_json: Json = False) -> None:
    """List the latest trainings, with their progress or the cause of their failure."""

    def cells(training: "rest.Training") -> list[object]:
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

    def cells(model: "rest.Model") -> list[object]:
        version = f"{model.version}{' promoted' * model.promoted}"
        card = model.card
        return [
            version,
            model.created_at,
            card.protocol,
            len(card.classes),
            card.summary().headline,
        ]

    with connect(home, project) as client:
        columns = ["Version", "Trained", "Protocol", "Classes", "Held out"]
        title = f"Models of {client.project.name}"
        listings.show(title, client.models(), columns, cells, as_json=as_json)


def show(
    version: Version, home: HomeFolder = None, project: Project = None, as_json: Json = False
) -> None:
    """Print a model's card."""
    with connect(home, project) as client:
        show_model(client.model(version), as_json=as_json)


def promote(version: Version, home: HomeFolder = None, project: Project = None) -> None:
    """From now on, judge the new samples of this model's protocol with it."""
    with connect(home, project) as client:
        print(serving(client.promote(version)))


def rollback(version: Version, home: HomeFolder = None, project: Project = None) -> None:
    """Withdraw a promoted model, so that the one promoted before it serves again."""
    with connect(home, project) as client:
        model = client.roll_back(version)
        print(serving(model) if model else "No model serves that protocol now.")


def download(
    version: Version,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write.")],
    home: HomeFolder = None,
    project: Project = None,
) -> None:
    """Fetch a model as the folder that `cellwarden classify` reads."""
    with connect(home, project) as client:
        client.download_model(version, out)


def follow(client: "Client", training: "rest.Training") -> "rest.Model":
    with progress_by_share() as tell:
        for latest in client.watch(training):
            tell(latest.share, latest.step or "Waiting for a trainer")
    if latest.model_version is None:
        raise InputError(latest.failure.cause if latest.failure else "the training was cancelled")
    return client.model(latest.model_version)


def show_model(model: "rest.Model", *, as_json: bool) -> None:
    if as_json:
        print(model.model_dump_json())
    else:
        summary = model.card.summary()
        title = f"Model {model.version}{' (promoted)' * model.promoted}: {summary.headline}"
        Printer().summary(title, summary, model.card.warnings)


def serving(model: "rest.Model") -> str:
    return f"Model {model.version} now judges new samples of {model.card.protocol}."
