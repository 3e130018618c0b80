"""The entry point: gathers the commands."""

import os
import sys

import typer

from cellwarden.platform.errors import OutageError, SetupError
from cellwarden_services.cli import (
    on_files,
    on_models,
    on_printer,
    on_screens,
    on_services,
    on_studies,
)

app = typer.Typer(
    help="Tells a cell-culture facility what its cells are and how they are doing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Rich's help would take half as long again to appear.
    rich_markup_mode=None,
)
on_files.register(app)
on_screens.register(app)
on_printer.register(app)
on_models.register(app)
on_studies.register(app)
on_services.register(app)


def main() -> None:
    # Work is spread over processes, and at these sizes BLAS threads only get in each other's way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except (SetupError, OutageError, PermissionError) as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"Training needs {error.name}: install it with `pip install 'cellwarden[train]'`.")
