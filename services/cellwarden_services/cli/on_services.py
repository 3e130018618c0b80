"""The commands that run services. Each imports what it needs only when run."""

import importlib
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from cellwarden.assay import assays
from cellwarden_services.cli import on_access, on_registry, on_samples
from cellwarden_services.cli.facility import HomeFolder, unless_home
from cellwarden_services.cli.options import Json
from cellwarden_services.gateways import GATEWAYS


def register(app: typer.Typer) -> None:
    """Add every command that runs a facility or talks to one."""
    for command in (up, status, serve):
        app.command()(command)
    for part in (on_samples, on_registry, on_access):
        part.register(app)


def up(
    home: HomeFolder = None,
    fitters: Annotated[
        int | None,
        typer.Option(
            min=0, max=256, help="How many fitters.", show_default="half the cores, at most 4"
        ),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Take simulated samples of each assay through it.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(help="Demonstrate only this assay; give it for each.")
    ] = None,
    printer: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="Run a gateway for the printer in this folder."
        ),
    ] = None,
    then_exit: Annotated[
        bool, typer.Option("--exit", help="Stop once ready, or once the demo has its results.")
    ] = False,
) -> None:
    """Run the servers and services on this machine until Ctrl-C."""
    from cellwarden_services.cli.local.home import Home
    from cellwarden_services.cli.up import up

    if not set(only or ()) <= assays().keys():
        raise typer.BadParameter(f"choose among {', '.join(assays())}", param_hint="--only")
    if fitters is None:
        fitters = min(4, max(1, (os.cpu_count() or 1) // 2))
    shown = only or list(assays()) * demo
    up(Home(home), fitters=fitters, demo=shown, printer=printer, then_exit=then_exit)


def status(home: HomeFolder = None, as_json: Json = False) -> None:
    """Show each service; the exit status is 0 when all are ready."""
    from cellwarden_services.cli import status
    from cellwarden_services.cli.local.home import Home

    url = unless_home(home, "CELLWARDEN_URL")
    lines = status.of_remote(url) if url else status.of_home(Home(home))
    status.show(lines, as_json=as_json)
    raise typer.Exit(0 if all(line.ready for line in lines) else 1)


def serve(
    service: Literal[
        "api",
        "fitter",
        "segmenter",
        "trainer",
        "inference",
        "chip-scanner",
        "flow",
        "microscope",
        "printer",
    ],
    env_file: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Lines of NAME=VALUE to add to them."),
    ] = None,
) -> None:
    """Run one service, as a container does. CELLWARDEN_* variables set it up."""
    if env_file:
        from dotenv import load_dotenv

        # Notepad may begin a file with a byte order mark.
        load_dotenv(env_file, interpolate=False, encoding="utf-8-sig")
    module = (
        f"gateways.{service.replace('-', '_')}" if service in GATEWAYS else f"{service}.service"
    )
    importlib.import_module(f"cellwarden_services.{module}").serve()
