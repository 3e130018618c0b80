"""How commands print results, refusals and progress."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import typer

from cellwarden.assay import Assay, Refusal, Result

T = TypeVar("T")


class Printer:
    """Prints each result as it arrives, as a table or a JSON line, and remembers any refusal."""

    def __init__(self, assay: Assay[Any, Any], *, as_json: bool) -> None:
        self._assay = assay
        self._as_json = as_json
        self._refused = False

    def result(self, source: str, result: Result, **extra: str) -> None:
        """Print one result; `extra` adds keys to its JSON line."""
        if self._as_json:
            print(result.json_line(source=source, **extra), flush=True)
        else:
            self._table(source, result)

    def refusal(self, refusal: Refusal) -> None:
        self._refused = True
        print(_printable(str(refusal)), file=sys.stderr, flush=True)

    def finish(self) -> None:
        """Exit with status 1 if any input was refused."""
        if self._refused:
            raise typer.Exit(1)

    def _table(self, source: str, result: Result) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table

        console = Console(markup=False, emoji=False, highlight=False)
        if not console.is_terminal:
            console.width = 200
        summary = self._assay.summarise(result)
        console.print(_printable(source), style="bold", soft_wrap=True)
        if summary.rows:
            table = Table(*summary.columns, box=box.SIMPLE_HEAD, show_edge=False)
            for row in summary.rows:
                table.add_row(*row)
            console.print(table)
        console.print(" " + " · ".join(f"{k} {v}" for k, v in summary.facts.items()), style="dim")
        for warning in result.warnings:
            console.print(f" ! {warning}", style="yellow")
        console.print()


def progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Pass the items through, with a bar on standard error if that is a terminal."""
    if total < 2 or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Rich can keep the bar below other output only by sending that to its own console, which
    # is right only when both streams show on the terminal.
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total=total, description=description)


def _printable(text: str) -> str:
    """Escape control characters, so that a file's name cannot drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
