"""The hands and eyes at a simulated bench: they do what a run asks, and know the true answers."""

import cmath
import math
import statistics
from pathlib import Path

from cellwarden.devices.pump import UL_PER_MG
from cellwarden.printing.bench.client import BenchClient
from cellwarden.printing.bench.physics import DISH
from cellwarden.printing.bench.simulation import PlantedCurve, read_simulation
from cellwarden.printing.bench.world import CELLS, Dish, Mixture
from cellwarden.printing.dialogue import SIDES, SUSPENSION, Question, label
from cellwarden.printing.lids import LidFolder
from cellwarden.screens.plan import Plan

_SPARE, _SPARE_RADIUS_MM, _WALL_MM = "spare", 70, 4
_TAKES_S = {"flush": 30, "load": 35, "place": 20, "incubate": 20}


class SimulatedOperator:
    def __init__(self, bench: BenchClient, lid: LidFolder | None, folder: Path) -> None:
        self._bench, self._lid, self._planted = bench, lid, read_simulation(folder).curves
        self._lid_id = lid.id if lid else _SPARE

    def wait_until(self, time_s: float) -> None:
        """The lid spends that time in the incubator."""
        self._bench.call(do="incubate", lid_id=self._lid_id)
        self._bench.call(do="wait", until_s=time_s)

    def suggest(self, question: Question) -> str:
        if len(question.choices) == 1:
            return question.choices[0]
        world = self._bench.world()
        match question.topic:
            case "weigh":
                return f"{world.collected_ul / UL_PER_MG:.1f}"
            case "orientation":
                label_at = cmath.rect(1, math.radians(90 + world.dishes[self._lid_id].turn_deg))
                return min(SIDES, key=lambda side: abs(SIDES[side] - label_at))
            case "still-loaded":
                return "yes" if world.plumbing.liquid == question.liquid else "no"
            case _:
                return "yes" if world.on_holder == self._lid_id else "no"

    def obey(self, question: Question) -> None:
        bench, topic = self._bench, question.topic
        if topic in ("flush", "load"):
            liquid, contents = question.liquid, self._contents(question.liquid)
            bench.call(do="refill", liquid=liquid, contents=contents, volume_ul=question.volume_ul)
        elif topic == "place" and self._lid:
            plan = self._lid.plan
            new = Dish(
                plan.lid_radius_mm + _WALL_MM, plan.design.cells, _curves(plan) | self._planted
            )
            bench.call(do="place", lid_id=self._lid_id, new=DISH.dump_python(new), discard=False)
        elif topic == "spare-lid":
            new = Dish(_SPARE_RADIUS_MM, "", {})
            bench.call(do="place", lid_id=_SPARE, new=DISH.dump_python(new), discard=True)
        elif topic in ("incubate", "centre", "tare"):
            bench.call(do=topic, lid_id=self._lid_id)
        if topic in _TAKES_S:
            bench.call(do="wait", until_s=bench.now_s() + _TAKES_S[topic])

    def _contents(self, liquid: str | None) -> Mixture:
        if liquid == SUSPENSION:
            return {CELLS: 1}
        plan = self._lid.plan if self._lid else None
        return {
            dose.drug: plan.strength * dose.final
            for solution in (plan.solutions if plan else ())
            for dose in solution.doses
            if plan and label(solution) == liquid
        }


def _curves(plan: Plan) -> dict[str, PlantedCurve]:
    """Each drug's EC50 lies amid its doses, and the positive control is far above its own."""
    doses: dict[str, set[float]] = {}
    for solution in plan.solutions:
        for dose in solution.doses:
            if solution.role != "positive":
                doses.setdefault(dose.drug, set()).add(dose.final)
    ec50s = {drug: statistics.geometric_mean(series) for drug, series in doses.items()}
    if positive := plan.design.positive:
        ec50s.setdefault(positive.name, positive.dose / 30)
    return {drug: PlantedCurve(ec50=float(f"{ec50:.3g}")) for drug, ec50 in ec50s.items()}
