"""The entries of a lid's journal, and what follows from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from cellwarden.assay import Strict
from cellwarden.printing.dialogue import STAGES, Stage

FORMAT_VERSION = 1


class Event(Strict):
    kind: Literal[
        "began",
        "loading",
        "loaded",
        "out",
        "back",
        "pumping",
        "pumped",
        "not pumped",
        "missing",
        "pictured",
        "finished",
    ]
    """`pumping` is written before the pump is told to turn, and `pumped` once it has."""
    stage: Stage
    at_s: float
    drop: str = ""
    text: str = ""
    """What was loaded."""
    um_per_px: float | None = None
    simulated: bool = False


@dataclass
class StageHistory:
    began_s: float | None = None
    finished_s: float | None = None
    last_s: float = 0
    first_drop_s: float | None = None
    ended_s: float = 0
    """At its last drop so far, since the answer that finishes a stage can come much later."""
    done: set[str] = field(default_factory=set)
    in_doubt: set[str] = field(default_factory=set)
    """The pump may have turned for these. They are never pumped into again."""
    missing: set[str] = field(default_factory=set)
    loaded: str | None = None
    out_since_s: float | None = None
    earlier_out_s: float = 0
    replaced: bool = False
    """Whether the lid has been put on the printer anew since its first drop."""

    @property
    def out_s(self) -> float:
        """Up to its last entry."""
        return self.earlier_out_s + self.last_s - (self.out_since_s or self.last_s)

    def has_dealt_with(self, drop: str) -> bool:
        return drop in self.done or drop in self.in_doubt or drop in self.missing


class History:
    def __init__(self, events: Iterable[Event]) -> None:
        self.stages = {stage: StageHistory() for stage in STAGES}
        self.um_per_px: float | None = None
        self.simulated: bool | None = None
        for event in events:
            self.add(event)

    @staticmethod
    def before(stage: Stage) -> Stage:
        return STAGES[STAGES.index(stage) - 1]

    def add(self, event: Event) -> None:
        stage = self.stages[event.stage]
        # A run that is begun and left at its first question shows nothing about the lid.
        if event.kind != "began" or stage.began_s is None:
            stage.last_s = event.at_s
        if event.kind in ("pumping", "pictured"):
            stage.first_drop_s, stage.ended_s = stage.first_drop_s or event.at_s, event.at_s
        match event.kind:
            case "began":
                stage.began_s, self.simulated = stage.began_s or event.at_s, event.simulated
            case "loading" | "loaded":
                stage.loaded = event.text if event.kind == "loaded" else None
            case "out":
                stage.out_since_s = event.at_s
                stage.replaced = bool(stage.done or stage.in_doubt)
            case "back":
                stage.earlier_out_s += event.at_s - (stage.out_since_s or event.at_s)
                stage.out_since_s = None
            case "pumping":
                stage.in_doubt.add(event.drop)
            case "not pumped":
                stage.in_doubt.discard(event.drop)
            case "pumped" | "pictured":
                stage.in_doubt.discard(event.drop)
                stage.done.add(event.drop)
                self.um_per_px = event.um_per_px or self.um_per_px
            case "missing":
                stage.missing.add(event.drop)
            case "finished":
                stage.finished_s, stage.ended_s = event.at_s, stage.ended_s or event.at_s
