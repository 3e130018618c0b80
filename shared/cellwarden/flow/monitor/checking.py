"""Places a run on the map and tests it against the references."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Ints, Numbers
from cellwarden.flow.monitor import runs
from cellwarden.flow.monitor.baseline import Baseline
from cellwarden.flow.monitor.card import FEWEST_PARTICLES, FEWEST_REFERENCES, LIMIT, Drift, Monitor
from cellwarden.flow.monitor.findings import findings, swollen, too_few_references
from cellwarden.flow.monitor.limits import gain_scale
from cellwarden.flow.monitor.newcomers import newcomers
from cellwarden.flow.monitor.portraits import portraits
from cellwarden.flow.monitor.traits import traits
from cellwarden.flow.particles import Particles
from cellwarden.learning.runtime import Session
from cellwarden.threads import one_blas_thread

_NOBODY = np.empty(0, np.intp)


@dataclass(frozen=True)
class Checked:
    drift: Drift
    points: Numbers
    """Particles × 2, on the map."""
    explaining: Ints
    """The rows of the particles that show an alert's cause, the most telling first."""


class Checker:
    """Several threads may use one at once."""

    def __init__(self, monitor: Monitor, onnx: bytes) -> None:
        self._monitor, self._session = monitor, Session(onnx)
        enough = len(monitor.references) >= FEWEST_REFERENCES
        self._baseline = Baseline.from_notes(self._session.notes) if enough else None

    def check(self, particles: Particles) -> Checked:
        """The particles are a random sample of one run, taken as the references' were."""
        if not len(particles):
            return Checked(self._no_verdict(0), np.empty((0, 2)), _NOBODY)
        drawn = portraits(particles, self._monitor.framing)
        points, codes = np.hsplit(self._session.run("logits", drawn, np.float32), [2])
        if self._baseline is None or len(particles) < FEWEST_PARTICLES:
            return Checked(self._no_verdict(len(particles)), points, _NOBODY)
        rows = runs.shuffled(len(particles))
        twin = runs.same_run(runs.marks(particles), self._baseline.marks)
        with one_blas_thread():
            drift, explaining = self._test(
                self._baseline, particles[rows], drawn[rows], codes[rows], twin
            )
        return Checked(drift, points, rows[explaining])

    def _test(
        self, known: Baseline, sample: Particles, drawn: Numbers, codes: Numbers, twin: int | None
    ) -> tuple[Drift, Ints]:
        seen = runs.Seen.of(traits(sample, drawn), codes, known.familiar.mixture, known.irregular)
        limits = known.limits if twin is None else known.limits.without(twin)
        new = newcomers(codes[: limits.rungs[-1]], known.familiar)
        scores = limits.scores(seen.measures(), gain_scale(new.gain), len(sample))
        if scores[-1] > LIMIT and len(codes) > limits.rungs[-1]:
            new = newcomers(codes, known.familiar)
        them, aside, log_odds = f"the {len(limits.counts)} reference runs", "", new.log_odds
        if twin is not None:
            them = f"the other {len(limits.counts)} reference runs"
            aside = f" Its particles are those of reference {self._monitor.references[twin].name}."
            # The mixture has since learned this run, and has regions for what was new in it.
            if (before := known.limits.own_scores(twin)[-1]) > scores[-1]:
                scores[-1], log_odds = before, np.where(swollen(scores, seen), np.inf, -np.inf)
        found = findings(scores, seen, limits.measures.mean(axis=0), log_odds)
        verdict = f"This run {'differs from' if found else 'is within the limits of'} {them}."
        drift = Drift(
            # Further digits differ from one process to the next.
            score=round(float(scores.max()), 3),
            alert=bool(found),
            cause=found[0].cause if found else None,
            message=" ".join([verdict, *(finding.sentence for finding in found)]) + aside,
            particles=len(sample),
        )
        return drift, found[0].rows if found else _NOBODY

    def _no_verdict(self, count: int) -> Drift:
        message = (
            f"No verdict: the test needs {FEWEST_PARTICLES} particles, and this run has {count}."
        )
        if self._baseline is None:
            message = too_few_references(len(self._monitor.references))
        return Drift(score=None, alert=False, cause=None, message=message, particles=count)
