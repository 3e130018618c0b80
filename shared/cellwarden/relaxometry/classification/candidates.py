"""The methods that `train` compares for relaxometry, simplest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cellwarden.errors import InputError
from cellwarden.learning.card import View
from cellwarden.learning.contract import Candidate, Example
from cellwarden.learning.discriminant import fit_discriminant
from cellwarden.relaxometry.classification import paper, views

_OWN_SPREADS = partial(fit_discriminant, pooling=8)
_CLUSTERS = partial(fit_discriminant, clusters=4)
_CELL_GATE = View(name="cell-position+cell-breadth")
_CELL_POSITION = View(name="cell-position")
_OF_CELLS = (
    Candidate("cell-position", _CELL_POSITION, fit_discriminant, _CELL_GATE),
    Candidate("cell-position-own-spreads", _CELL_POSITION, _OWN_SPREADS, _CELL_GATE),
    Candidate("cell-shape", View(name="cell-position+cell-shape"), fit_discriminant, _CELL_GATE),
    Candidate("both-cell-peaks", View(name="cell-peaks"), _OWN_SPREADS, _CELL_GATE),
    Candidate("cell-position-clusters", _CELL_POSITION, _CLUSTERS, _CELL_GATE),
)
_SAME_AMOUNT = (
    "The model uses the signal's size, so every sample needs the volume and the receiver gain "
    "of the training samples."
)
_WHOLE_SIGNAL = (
    "The model uses the whole signal. If the samples are cells in medium, another medium or "
    "pellet size can change a label; fitting with --sample set to cells prevents that."
)


def candidates(examples: Sequence[Example], method: str) -> Sequence[Candidate]:
    if method in paper.METHODS:
        return [paper.candidate(method, _CELL_GATE)]
    general = _general(examples)
    if method != "auto":
        known = {candidate.name: candidate for candidate in (*_OF_CELLS, *general)}
        if method not in known:
            names = ", ".join(["auto", *known, *paper.METHODS])
            raise InputError(f"there is no method {method}; choose one of {names}")
        return [known[method]]
    without = Counter(e.label for e in examples if not views.cell_peaks(e.analysis.result))
    counts = Counter(example.label for example in examples)
    named = sum(any(p.name == "cell" for p in e.analysis.result.peaks) for e in examples)
    # Cells are judged by their own peaks alone, so that the medium and the pellet's size cannot
    # matter even where they happen to differ between the classes.
    if 2 * named > len(examples) and all(2 * without[c] <= n for c, n in counts.items()):
        return _OF_CELLS
    return general if without else (*_OF_CELLS[:3], *general)


def _general(examples: Sequence[Example]) -> list[Candidate]:
    """For samples that are not known to be cells in medium, and for 1D curves."""
    times: dict[str, Any] = views.decay_times([example.analysis for example in examples])
    position, shape = View(name="position"), View(name="position+shape")
    whole = partial(Candidate, cautions=(_WHOLE_SIGNAL,))
    plain = [
        whole("position", position, fit_discriminant, position),
        whole("shape", shape, fit_discriminant, shape),
        whole("decay", View(name="decay", parameters=times), fit_discriminant, shape),
        whole("position-clusters", position, _CLUSTERS, position),
    ]
    return plain + [
        replace(
            candidate,
            name=f"{candidate.name}-and-size",
            view=_with_amplitude(candidate.view),
            gate_view=_with_amplitude(candidate.gate_view),
            cautions=(_SAME_AMOUNT,),
        )
        for candidate in plain
    ]


def _with_amplitude(view: View) -> View:
    return View(name=f"{view.name}+amplitude", parameters=view.parameters)
