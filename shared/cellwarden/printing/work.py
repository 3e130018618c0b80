"""What every task has to hand, and the changing of liquids."""

import math
from dataclasses import dataclass
from typing import Any

from cellwarden.printing.bench.operator import SimulatedOperator
from cellwarden.printing.desk import Desk
from cellwarden.printing.dialogue import Question, Topic
from cellwarden.printing.head import Head
from cellwarden.printing.station import Station

_PRIMING_TUBES, _FLUSHING_TUBES = 3, 6
"""Flow in a tube is fastest along its axis, so one filling does not push out the one before."""
_RESERVE_UL = 50
"""So that the pump draws no air."""


@dataclass(frozen=True)
class Work:
    station: Station
    head: Head
    desk: Desk
    stand_in: SimulatedOperator | None
    """On a simulated bench, the hands that do what is asked."""
    unattended: bool

    def ask(self, topic: Topic, text: str, **fields: Any) -> str:
        question = Question(topic=topic, text=text, **fields)
        if not self.stand_in:
            return self.desk.ask(question)
        question = question.model_copy(update={"suggestion": self.stand_in.suggest(question)})
        answer = self.desk.ask(question, question.suggestion if self.unattended else None)
        self.stand_in.obey(question)
        return answer

    def home(self) -> None:
        self.desk.tell(step="Homing")
        self.head.home()
        self.head.park()

    def flush(self, liquid: str = "medium") -> None:
        self.head.park()
        flush_ul = _FLUSHING_TUBES * self.station.setup.tube_ul
        volume_ul = 100 * math.ceil(2 * flush_ul / 100)
        text = f"Empty and wash the reservoir, then load {volume_ul} µl of {liquid} as a flush."
        self.ask("flush", text, liquid=liquid, volume_ul=volume_ul)
        self.desk.tell(step="Flushing")
        self.head.purge(flush_ul)

    def load(self, liquid: str, needed_ul: float, planned_ul: float = 0) -> None:
        """Have the reservoir filled, and fill the tube from it."""
        self.head.park()
        prime_ul = _PRIMING_TUBES * self.station.setup.tube_ul
        volume_ul = math.ceil(max(needed_ul + self.dead_ul, planned_ul))
        text = f"Empty the reservoir and flush it, then load {volume_ul} µl of {liquid}."
        self.ask("load", text, liquid=liquid, volume_ul=volume_ul)
        self.desk.tell(step=f"Priming with {liquid}")
        self.head.purge(prime_ul)

    @property
    def dead_ul(self) -> float:
        """What a loading takes beyond what is dispensed."""
        return _PRIMING_TUBES * self.station.setup.tube_ul + _RESERVE_UL
