"""Says what is past its limit, and picks the particles that show it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cellwarden.arrays import Ints, Numbers
from cellwarden.flow.monitor.card import FEWEST_REFERENCES, LIMIT, Cause
from cellwarden.flow.monitor.runs import MEDIANS, Seen

_TYPICAL = 40


@dataclass(frozen=True)
class Finding:
    cause: Cause
    sentence: str
    rows: Ints
    vague: bool = False
    """Nearly any change brings it about, so it is told only if nothing else is."""


def too_few_references(count: int) -> str:
    return (
        f"No verdict: limits come from how reference runs differ from each other, which takes "
        f"{FEWEST_REFERENCES} runs or more, and this monitor has {count}."
    )


def findings(scores: Numbers, seen: Seen, usual: Numbers, log_odds: Numbers) -> list[Finding]:
    """The strongest first. `usual` is the references' mean of each measure."""
    # Any large change makes some particles look new, so that must lead by far to come first.
    order = np.argsort(-np.append(scores[:-1], scores[-1] / 2))
    found = []
    for index in order[scores[order] > LIMIT]:
        if index < len(MEDIANS):
            found.append(_median(MEDIANS[index], seen.medians[:, index], usual[index]))
        elif index < len(usual):
            flag = index - len(MEDIANS)
            found.append(_share(seen.flags[:, flag], np.sin(usual[index]) ** 2, region=flag > 0))
        else:
            found.append(_new_kind(log_odds, first=all(earlier.vague for earlier in found)))
    return [finding for finding in found if not finding.vague] or found[:1]


def swollen(scores: Numbers, seen: Seen) -> Numbers:
    """Whether each particle is in a region whose share is past its limit."""
    within: Numbers = seen.flags[:, 1:] @ (scores[len(MEDIANS) + 1 : -1] > LIMIT)
    return within


def _new_kind(log_odds: Numbers, *, first: bool) -> Finding:
    rows = np.argsort(-log_odds)[: np.count_nonzero(log_odds > 0)]
    share = expit(log_odds).mean()
    some = f"About {share:.0%}" if share >= 0.01 else "Some"
    look = "are of a kind that the references hardly have"
    if not first:
        look = "look unfamiliar, perhaps for that reason"
    return Finding("new kind", f"{some} of its particles {look}.", rows)


def _share(flags: Numbers, usual: float, *, region: bool) -> Finding:
    shares = f"{flags.mean():.0%} of its particles, against {usual:.0%} in the references,"
    look = "share one familiar look" if region else "are irregular or granular, as dying cells are"
    return Finding("mix", f"{shares} {look}.", np.flatnonzero(flags), vague=region)


def _median(name: str, values: Numbers, usual: float) -> Finding:
    middle = np.median(values)
    rows = np.argsort(np.abs(values - middle))[:_TYPICAL]
    more, change = bool(middle > usual), f"{abs(np.expm1(middle - usual)):.0%}"
    if name == "brightness":
        way = "brighter" if more else "darker"
        return Finding("lighting", f"Its background is {change} {way}: check the lighting.", rows)
    if name == "size":
        way = "larger" if more else "smaller"
        sentence = f"Its median particle is {change} {way}: debris or cell size has changed."
        return Finding("size", sentence, rows)
    if name == "halo":
        way = "brighter" if more else "darker"
        return Finding("focus", f"Its particles have {way} haloes: check the focus.", rows)
    sentence = f"Its outlines are {'sharper' if more else 'softer'}: check the focus and the lamp."
    return Finding("focus", sentence, rows, vague=True)
