"""A classifier's confusion matrix as a figure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from cellwarden.learning.classifier_card import Accuracy

_COUNTS_SHOWN = 30
"""With more classes than this, the counts would not fit their squares."""


def draw(score: Accuracy, classes: Sequence[str], *, simulated: bool) -> Figure:
    counts = np.array(score.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(4 + 0.25 * len(counts), 16)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = [name if len(name) <= 28 else f"{name[:27]}…" for name in classes]
    ticks = range(len(names))
    axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(ticks, names, parse_math=False)
    axes.set(xlabel="Called", ylabel="True class")
    axes.set_title("Simulated samples" if simulated else "")
    if len(counts) <= _COUNTS_SHOWN:
        for row, column in zip(*counts.nonzero(), strict=True):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", c=colour)
    return figure
