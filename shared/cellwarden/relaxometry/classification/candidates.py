"""The methods that `train` compares for relaxometry, simplest first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cellwarden.errors import InputError
from cellwarden.learning.classes import some_of
from cellwarden.learning.classifier_card import View
from cellwarden.learning.clusters import Clusters
from cellwarden.learning.contract import Candidate, Example
from cellwarden.learning.discriminant import fit_discriminant
from cellwarden.relaxometry.classification import paper, views
from cellwarden.relaxometry.result import Fit

_OWN_SPREADS = partial(fit_discriminant, pooling=8)
_CLUSTERS = partial(fit_discriminant, clusters=Clusters())
_CELL_GATE = View(name="cell-position+cell-breadth")
_CELL_POSITION = View(name="cell-position")
_OF_CELLS = (
    Candidate("cell-position", _CELL_POSITION, fit_discriminant, _CELL_GATE),
    Candidate("cell-position-own-spreads", _CELL_POSITION, _OWN_SPREADS, _CELL_GATE),
    Candidate("cell-shape", View(name="cell-position+cell-shape"), fit_discriminant, _CELL_GATE),
    Candidate("both-cell-peaks", View(name="cell-peaks"), _OWN_SPREADS, _CELL_GATE),
    Candidate("cell-position-clusters", _CELL_POSITION, _CLUSTERS, _CELL_GATE),
)
_TAKEN_FOR_CELLS = (
    "The samples were taken to be cells in medium, so the model ignores peaks that are slower "
    "than a cell's. If they are not cells, train with the method shape."
)
_BECAUSE_OF_BLANKS = (
    "Most samples of {} have no cell peak, so the model uses the whole signal, and another medium "
    "or pellet size can change a label. Train without those: a blank is then called unknown."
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
    fits: list[Fit] = [example.analysis.result for example in examples]
    named = sum(any(peak.name == "cell" for peak in fit.peaks) for fit in fits)
    # Cells are judged by their own peaks alone, so that the medium and the pellet's size cannot
    # matter even where they happen to differ between the classes.
    if 2 * named > len(examples):
        if blanks := sorted(label for label, n in counts.items() if 2 * without[label] > n):
            caution = _BECAUSE_OF_BLANKS.format(some_of(blanks))
            return [
                replace(c, cautions=(caution,)) for c in general if _SAME_AMOUNT not in c.cautions
            ]
        return _by_promise(_OF_CELLS, fits)
    # A lone peak in a curve is a simple liquid's, and one with a slow peak added is another liquid.
    like_cells = sum(fit.logmean_t1_s is not None or views.has_medium(fit) for fit in fits)
    if without or 2 * like_cells <= len(fits):
        return general
    presumed = [replace(c, cautions=(_TAKEN_FOR_CELLS,)) for c in _OF_CELLS[:3]]
    return (*_by_promise(presumed, fits), *general)


def _by_promise(of_cells: Sequence[Candidate], fits: Sequence[Fit]) -> Sequence[Candidate]:
    """A second cell peak pulls the position only by its share, which varies, so the shape leads.

    The first candidate stays unless another clearly wins, which few samples cannot show.
    """
    double = sum(len(views.cell_peaks(fit)) > 1 for fit in fits)
    if double < max(2, len(fits) / 10):
        return of_cells
    return sorted(of_cells, key=lambda candidate: candidate.name != "cell-shape")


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
