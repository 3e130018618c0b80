"""Which responses mean no effect and the full effect."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.dose.options import Scale
from cellwarden.dose.table import headings as h
from cellwarden.dose.units import figure
from cellwarden.errors import InputError

_FRACTIONS_UP_TO = 2.5
_NEAR_FULL, _NEAR_ZERO, _OFF = 0.4, 0.25, 0.1


@dataclass(frozen=True)
class Span:
    no_effect: float
    full_effect: float
    remark: str


def named_scale(heading: str) -> Scale | None:
    own = h.words(heading)
    return "inhibition" if own & h.INHIBITION else "viability" if own & h.VIABILITY else None


def full_effect(responses: Floats, scale: Scale | None) -> float | None:
    return _whole(responses) if scale == "inhibition" else None


def _whole(responses: Floats) -> float:
    return 1.0 if np.abs(responses).max() <= _FRACTIONS_UP_TO else 100.0


def span_of(matrix: Floats, given: Scale | None, heading: str) -> Span:
    """Of rows of two doses and a response. Percentages are taken as they are, not rescaled."""
    doses, responses = matrix[:, :2], matrix[:, 2]
    controls, whole = responses[~doses.any(axis=1)], _whole(responses)
    control = float(controls.mean()) if len(controls) else None
    scale = given or named_scale(heading)
    if scale is None and control is None:
        raise InputError(
            "with no row without drug, the response could be viability or inhibition; "
            "say which with --scale"
        )
    if control is not None and scale is None:
        is_small = abs(control) < _NEAR_ZERO * min(whole, np.abs(responses).max() + 1e-12)
        if np.median(responses) > 1.3 * control and not (
            is_small and responses.max() < 1.5 * whole
        ):
            raise InputError(
                "the response rises with the dose but is no percentage, so its full effect is "
                "unknown; convert it to inhibition, or give --scale"
            )
        scale = "inhibition" if is_small else "viability"
    if scale == "viability" and not given and control and abs(control / whole - 1) > _NEAR_FULL:
        scale = "signal"
    if scale == "signal":
        if control is None or control <= 0:
            raise InputError("a signal needs controls without drug, with a mean above 0")
        return Span(control, 0, f"The response is divided by the controls' {figure(control)}.")
    ends = (whole, 0.0) if scale == "viability" else (0.0, whole)
    remark = f"The response is taken as {scale}, from {ends[0]:g} with no effect to {ends[1]:g}."
    if control is not None and abs(control - ends[0]) > _OFF * whole:
        remark += f" Its controls read {figure(control)}"
        remark += "; --scale signal divides by that." if scale == "viability" else "."
    elif given or named_scale(heading):
        remark = ""
    return Span(*ends, remark)
