"""The colour of each state, which is the same in every figure."""

from collections.abc import Iterable
from itertools import cycle

from cellwarden.report.plots import COLOURS, GREY
from cellwarden.spheroids.result import Judged

LEFT_OUT, MEASURED = "left out", "measured"
_BLUE, _RED, _GREEN, _PINK, _, _SKY, _BLACK = COLOURS
_YELLOW = "#F0E442"
_USUAL = {
    "unaffected": _GREEN,
    "alive": _GREEN,
    "between classes": _SKY,
    "mildly affected": _YELLOW,
    "affected": _RED,
    "dead": _RED,
    MEASURED: _BLUE,
    "unknown": GREY,
    LEFT_OUT: _BLACK,
}


def state_of(judged: Judged) -> str:
    return judged.judgement.state if judged.judgement else MEASURED


def colours(states: Iterable[str]) -> dict[str, str]:
    """In the order of a legend."""
    present = set(states)
    usual = {state: colour for state, colour in _USUAL.items() if state in present}
    spare = cycle([colour for colour in COLOURS if colour not in usual.values()] or [_PINK])
    return usual | {state: next(spare) for state in sorted(present - usual.keys())}
