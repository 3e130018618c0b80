"""The commands that run services or talk to them. Each imports what it needs only when run."""

import importlib
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from pydantic import ValidationError

from cellwarden.assay import Assay, Strict, assays
from cellwarden.platform.errors import SetupError
from cellwarden_services.cli.options import Command, Json, Paths, with_options

if TYPE_CHECKING:
    from cellwarden.platform.client import Client

HomeFolder = Annotated[
    Path | None,
    typer.Option(
        "--home",
        file_okay=False,
        help="The folder that holds the facility's state.",
        show_default="$CELLWARDEN_HOME or ~/.local/share/cellwarden",
    ),
]


def register(app: typer.Typer) -> None:
    """Add `up`, `submit`, `status`, `token` and `serve`."""
    for command in (up, status, token, serve):
        app.command()(command)
    group = typer.Typer(help="Upload measurements to a facility.", no_args_is_help=True)
    for assay in assays().values():
        group.command(assay.name, help=assay.description)(_submit_command(assay))
    app.add_typer(group, name="submit")


def up(
    home: HomeFolder = None,
    fitters: Annotated[
        int | None,
        typer.Option(
            min=0, max=256, help="How many fitters.", show_default="half the cores, at most 4"
        ),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Submit a few simulated samples.")] = False,
    then_exit: Annotated[
        bool, typer.Option("--exit", help="Stop once ready, or once the demo has its results.")
    ] = False,
) -> None:
    """Run the servers and services on this machine until Ctrl-C."""
    from cellwarden_services.cli.local.home import Home
    from cellwarden_services.cli.up import up

    if fitters is None:
        fitters = min(4, max(1, (os.cpu_count() or 1) // 2))
    up(Home(home), fitters=fitters, demo=demo, then_exit=then_exit)


def status(home: HomeFolder = None, as_json: Json = False) -> None:
    """Show each service; the exit status is 0 when all are ready."""
    from cellwarden_services.cli import status
    from cellwarden_services.cli.local.home import Home

    url = _unless_home(home, "CELLWARDEN_URL")
    lines = status.of_remote(url) if url else status.of_home(Home(home))
    status.show(lines, as_json=as_json)
    raise typer.Exit(0 if all(line.ready for line in lines) else 1)


def token(
    home: HomeFolder = None,
    project: Annotated[str | None, typer.Option(help="Open only this project.")] = None,
    as_json: Json = False,
) -> None:
    """Make an API token. It is shown once."""
    from cellwarden.platform.rest import ProjectChoice
    from cellwarden_services.api.records import projects
    from cellwarden_services.api.records.database import Database
    from cellwarden_services.cli.local.home import Home

    try:
        ProjectChoice(name=project)
    except ValidationError as error:
        raise typer.BadParameter(error.errors()[0]["msg"], param_hint="--project") from None
    url = _unless_home(home, "CELLWARDEN_DATABASE_URL")
    if url is None:
        local = Home(home)
        local.config()  # Refuses a folder that is no home.
        url = local.database_url
    database = Database(url)
    database.migrate()
    made = projects.issue_token(database, project)
    print(json.dumps({"token": made}) if as_json else made)


def serve(service: Literal["api", "fitter"]) -> None:
    """Run one service, as a container does. CELLWARDEN_* variables set it up."""
    importlib.import_module(f"cellwarden_services.{service}.service").serve()


def _submit_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.options)
    def command(
        paths: Paths,
        options: Strict,
        home: HomeFolder = None,
        project: Annotated[str | None, typer.Option(help="The project; made if new.")] = None,
        name: Annotated[
            str | None, typer.Option(help="The sample's name.", show_default="the file's")
        ] = None,
        wait: Annotated[bool, typer.Option("--wait", help="Print the results.")] = False,
        as_json: Json = False,
    ) -> None:
        from cellwarden_services.cli.submit import submit

        with _connect(home, project) as client:
            submit(client, assay, paths, options, name=name, wait=wait, as_json=as_json)

    return command


def _connect(home: Path | None, project: str | None) -> "Client":
    from cellwarden.platform.client import Client
    from cellwarden_services.cli.local.home import Home

    if url := _unless_home(home, "CELLWARDEN_URL"):
        secret = os.environ.get("CELLWARDEN_TOKEN", "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise SetupError(f"Set CELLWARDEN_TOKEN to a token for {url}.")
        hint = ""
    else:
        config = Home(home).config()
        url, secret, hint = config.url("api"), config.owner_token, " Is `cellwarden up` running?"
    return Client(url, secret, project, on_outage=lambda news: print(news + hint, file=sys.stderr))


def _unless_home(home: Path | None, variable: str) -> str | None:
    """A variable that points at a facility elsewhere. `--home` overrides it."""
    return None if home else os.environ.get(variable) or None
