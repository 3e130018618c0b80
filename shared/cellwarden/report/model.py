"""A model's card as a page, with its confusion matrix."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cellwarden.assay import Cell
from cellwarden.learning.classifier_card import ClassifierCard as Card
from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.tables import write_csv

_COUNTS_SHOWN = 30
"""With more classes than this, the counts would not fit their squares."""


def write_card(folder: Path, card: Card) -> Path:
    """Write the page, and return its path."""
    rows: list[dict[str, Cell]] = [
        {"true class": name, **{f"called {c}": n for c, n in zip(card.classes, row, strict=True)}}
        for name, row in zip(card.classes, card.score.confusion, strict=True)
    ]
    write_csv(folder / "confusion.csv", rows)
    picture = write_figure(folder / "confusion.png", _confusion(card))
    page = folder / "report.html"
    return write_page(page, "model.html", card=card, confusion=embedded(picture.read_bytes()))


def _confusion(card: Card) -> Figure:
    counts = np.array(card.score.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(4 + 0.25 * len(counts), 16)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = [name if len(name) <= 28 else f"{name[:27]}…" for name in card.classes]
    ticks = range(len(names))
    axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(ticks, names, parse_math=False)
    axes.set(xlabel="Called", ylabel="True class")
    axes.set_title("Simulated samples" if card.simulated else "")
    if len(counts) <= _COUNTS_SHOWN:
        for row, column in zip(*counts.nonzero(), strict=True):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", c=colour)
    return figure
