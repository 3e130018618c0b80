"""How a command finds its facility: in a home folder, or through the environment."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.platform.errors import SetupError

if TYPE_CHECKING:
    from cellwarden.platform.client import Client
    from cellwarden_services.api.records.database import Database

HomeFolder = Annotated[
    Path | None,
    typer.Option(
        "--home",
        file_okay=False,
        help="The folder that holds the facility's state.",
        show_default="$CELLWARDEN_HOME or ~/.local/share/cellwarden",
    ),
]
Project = Annotated[
    str | None, typer.Option(help="The project.", show_default="the token's own, or default")
]


@contextmanager
def connect(home: Path | None, project: str | None, *, create: bool = False) -> Iterator[Client]:
    from cellwarden.platform.client import Client
    from cellwarden_services.cli.local.home import Home

    if url := unless_home(home, "CELLWARDEN_URL"):
        secret = os.environ.get("CELLWARDEN_TOKEN", "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise SetupError(f"Set CELLWARDEN_TOKEN to a token for {url}.")
        hint = ""
    else:
        config = Home(home).config()
        url, secret, hint = config.url("api"), config.owner_token, " Is `cellwarden up` running?"

    def tell(news: str) -> None:
        print(news + hint, file=sys.stderr)

    create = create or project is None
    with Client(url, secret, project, create=create, on_outage=tell) as client, _refusals():
        yield client


@contextmanager
def open_records(home: Path | None) -> Iterator[Database]:
    """For whoever owns the home or the database, which needs no running service."""
    from cellwarden_services.api.records.database import Database
    from cellwarden_services.api.records.errors import NotFoundError
    from cellwarden_services.cli.local.home import Home

    url = unless_home(home, "CELLWARDEN_DATABASE_URL")
    if url is None:
        local = Home(home)
        local.config()  # Refuses a folder that is no home.
        url = local.database_url
    database = Database(url)
    database.migrate()
    with _refusals(NotFoundError):
        yield database


def unless_home(home: Path | None, variable: str) -> str | None:
    """A variable that points at a facility elsewhere. `--home` overrides it."""
    return None if home else os.environ.get(variable) or None


@contextmanager
def _refusals(other: type[Exception] = InputError) -> Iterator[None]:
    """End the command with one sentence."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        sys.exit(f"The {problem['loc'][0]} is refused: {problem['msg']}.")
    except BrokenPipeError:
        raise
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}.")
    except (InputError, other) as error:
        cause = str(error)
        sys.exit(f"{cause[:1].upper()}{cause[1:]}.")
