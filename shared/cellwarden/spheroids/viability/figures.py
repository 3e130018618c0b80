"""A model's held-out viabilities against the measured ones."""

import numpy as np
from matplotlib.figure import Figure

from cellwarden.spheroids.viability.bands import gaps
from cellwarden.spheroids.viability.card import SpheroidCard


def agreement(card: SpheroidCard) -> Figure:
    assert card.score.viability
    measured, estimated = np.array(card.score.viability.pairs_percent).T
    low, high = min(measured.min(), 0) - 3, max(measured.max(), 100) + 3
    figure = Figure((4.75, 4.75), layout="constrained")
    axes = figure.subplots()
    for start, end in gaps(card.bands_percent):
        axes.axhspan(start or low, end or high, color="#eeeeee", label="no class")
    axes.axline((0, 0), slope=1, color="#777777", linewidth=0.8)
    axes.scatter(measured, estimated, 12, "#2b6cb0", alpha=0.5, linewidths=0)
    axes.set(xlim=(low, high), ylim=(low, high), xlabel="Measured viability (%)")
    axes.set(ylabel="Estimated, while held out (%)", title="Simulated samples" * card.simulated)
    if gaps(card.bands_percent):
        axes.legend(["no class"], loc="lower right")
    return figure
