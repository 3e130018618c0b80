"""How commands print results, refusals and progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from cellwarden.assay import Refusal, Summary
from cellwarden.errors import InputError


class Printer:
    """Prints summaries and refusals as they arrive, and remembers any refusal."""

    def __init__(self) -> None:
        self._refused = False

    def refusal(self, refusal: Refusal) -> None:
        self._refused = True
        self.remark(str(refusal))

    def remark(self, sentence: str) -> None:
        print(_printable(sentence), file=sys.stderr, flush=True)

    def line(self, text: str) -> None:
        print(_printable(text))

    def finish(self) -> None:
        """Exit with status 1 if any input was refused."""
        if self._refused:
            raise typer.Exit(1)

    @contextmanager
    def blaming(self, path: Path | None) -> Iterator[None]:
        """Turn bad input, or a folder that cannot be written, into one sentence about `path`."""
        try:
            yield
        except BrokenPipeError:
            raise
        except (OSError, InputError) as error:
            self.refusal(Refusal(str(path or "cellwarden"), str(error)))
            raise typer.Exit(1) from None

    def summary(self, title: str, summary: Summary, warnings: Sequence[str] = ()) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table

        console = Console(markup=False, emoji=False, highlight=False)
        if not console.is_terminal:
            console.width = 200
        console.print(_printable(title), style="bold", soft_wrap=True)
        if summary.rows:
            table = Table(*summary.columns, box=box.SIMPLE_HEAD, show_edge=False)
            for row in summary.rows:
                table.add_row(*map(_printable, row))
            console.print(table)
        if facts := " · ".join(f"{name} {value}" for name, value in summary.facts.items()):
            console.print(f" {_printable(facts)}", style="dim")
        for warning in warnings:
            console.print(f" ! {_printable(warning)}", style="yellow")
        console.print()


def progress[T](items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Pass the items through, with a bar on standard error if that is a terminal."""
    if not total or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    several = (*Progress.get_default_columns(), MofNCompleteColumn())
    one = ("{task.description}", BarColumn(), TimeElapsedColumn())
    # Rich can keep the bar below other output only by sending that to its own console, which
    # is right only when both streams show on the terminal.
    with Progress(
        *(several if total > 1 else one),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(
            iter(items), total=total if total > 1 else None, description=description
        )


@contextmanager
def progress_by_share(first_step: str = "") -> Iterator[Callable[[float, str], None]]:
    """A function to be told the share done and the current step, shown as a bar on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _share, _step: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        # Without a total, the bar pulses.
        task = bar.add_task(first_step, total=None)
        yield lambda share, step: bar.update(task, total=1, completed=share, description=step)


def _printable(text: str) -> str:
    """Escape control characters, so that a file's name cannot drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
