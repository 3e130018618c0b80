"""Prints what a facility lists, as a table or as a line of JSON for each."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from cellwarden.assay import Strict, Summary
from cellwarden_services.cli.printer import Printer


def show[T: Strict](
    title: str,
    items: Iterable[T],
    columns: Sequence[str],
    cells: Callable[[T], Sequence[object]],
    *,
    as_json: bool,
) -> None:
    if as_json:
        for item in items:
            print(item.model_dump_json())
    else:
        rows = [[_text(cell) for cell in cells(item)] for item in items]
        summary = Summary(title, {}, columns, rows)
        Printer().summary(title if rows else f"{title}: none", summary)


def _text(cell: object) -> str:
    if isinstance(cell, datetime):
        return f"{cell.astimezone():%Y-%m-%d %H:%M}"
    return "" if cell is None else str(cell)
