"""`study`: repeats the studies of an assay's paper. It needs no server."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cellwarden.assay import Assay, Strict, assays
from cellwarden.errors import InputError
from cellwarden_services.cli.on_models import load_examples
from cellwarden_services.cli.options import Command, jobs_option, with_options
from cellwarden_services.cli.printer import Printer, progress_by_share

if TYPE_CHECKING:
    from cellwarden.learning.contract import Progress

_FIRST_LINE_S, _LONGEST_SILENCE_S = 15, 600


def register(app: typer.Typer) -> None:
    study = typer.Typer(no_args_is_help=True)
    for assay in assays().values():
        about = (
            f"Repeat the {assay.name} paper's studies. In full they can take "
            "hours: results are written as they come, and Ctrl-C keeps them."
        )
        study.command(assay.name, help=about)(_study_command(assay))
    app.add_typer(study, name="study", help="Repeat a paper's studies on your own samples.")


def _study_command(assay: Assay[Any, Any]) -> Command:
    @with_options(assay.training.options)
    @with_options(assay.study, "settings")
    def study(
        data: Annotated[Path, typer.Argument(help=assay.training.data)],
        out: Annotated[Path, typer.Option(file_okay=False, help="A new folder for the results.")],
        settings: Strict,
        options: Strict,
        jobs: Annotated[int | None, jobs_option(shown=assay.training.from_labels)] = None,
    ) -> None:
        assay.learning().check_installed()
        printer = Printer()
        with printer.blaming(out):
            out.mkdir(parents=True, exist_ok=True)
            if any(out.iterdir()):
                raise InputError("the folder is not empty; choose a new one for the study")
        examples = load_examples(assay, data, options, printer, jobs)
        with printer.blaming(data), _progress() as tell:
            summary = assay.learning().study(examples, out, settings, tell)
        printer.summary(f"{data}: {summary.headline}", summary)
        typer.echo(f"Report: {out / 'report.html'}")
        printer.finish()

    return study


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on a terminal. A log gets lines, ever more rarely."""
    if sys.stderr.isatty():
        with progress_by_share() as tell:
            yield tell
        return
    start = time.monotonic()
    due = start + _FIRST_LINE_S

    def write(share: float, step: str) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            print(f"{share:.0%} {step}", file=sys.stderr, flush=True)
            due = now + min((now - start) / 2, _LONGEST_SILENCE_S)

    yield write
