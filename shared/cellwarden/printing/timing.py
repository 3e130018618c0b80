"""Whether a lid's drops have had their times: in the incubator, out of it, and all alike."""

from collections.abc import Iterator

from cellwarden.printing.dialogue import DOING, Stage
from cellwarden.printing.history import History

_HOUR_S = 3600
INCUBATION_S, TOLERANCE_S = 24 * _HOUR_S, 6 * _HOUR_S
_LONGEST_STAGE_S = 2 * _HOUR_S


def describe(history: History, stage: Stage, at_s: float) -> str:
    """A moment in that stage, against its time."""
    before = history.before(stage)
    passed_h = (at_s - history.stages[before].ended_s) / _HOUR_S
    return f"{passed_h:.1f} h after {DOING[before]}, and not {INCUBATION_S // _HOUR_S} h"


def due_s(history: History, stage: Stage) -> float:
    return history.stages[history.before(stage)].ended_s + INCUBATION_S


def warnings(history: History, stage: Stage, longest_out_s: float) -> Iterator[str]:
    own, doing = history.stages[stage], DOING[stage]
    if own.first_drop_s is None:
        return
    if stage != "seed" and abs(own.first_drop_s - due_s(history, stage)) > TOLERANCE_S:
        yield f"{doing.capitalize()} began {describe(history, stage, own.first_drop_s)}."
    if (taken_s := own.ended_s - own.first_drop_s) > max(_LONGEST_STAGE_S, longest_out_s):
        yield (
            f"{doing.capitalize()} was spread over {taken_s / _HOUR_S:.1f} h, so its first and "
            "last drops were not incubated alike."
        )
    if own.out_s > longest_out_s:
        yield (
            f"The lid was out for {own.out_s / 60:.0f} min at {doing}, over the limit of "
            f"{longest_out_s / 60:.0f} min; evaporation has concentrated its drops."
        )
