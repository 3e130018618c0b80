"""Small screens on the simulated bench, and the judgement of its ground truth."""

import cmath
import math
import random
from contextlib import contextmanager
from types import SimpleNamespace

from cellwarden.devices.journal import Journal
from cellwarden.devices.link import LineLink
from cellwarden.printing import LidFolder, Run, Simulation, Station, set_up_simulated
from cellwarden.printing.bench.scene import frame
from cellwarden.printing.bench.simulation import CAMERA
from cellwarden.printing.bench.world import Dish, Puddle
from cellwarden.printing.dialogue import SIDES
from cellwarden.printing.pattern import new_code, pattern_of, place_mm
from cellwarden.printing.registration.eyes import CameraEyes
from cellwarden.printing.registration.finding import find_lid
from cellwarden.screens.design import Design, Drug
from cellwarden.screens.geometry import footprint_radius_mm
from cellwarden.screens.planning import make_plan

# The same field in a sixteenth of the pixels, which is quicker to draw.
COARSE = CAMERA.model_copy(update={"um_per_px": 16, "width_px": 100, "height_px": 80})


def plan_of(doses=(1, 10), **design):
    small = {"rows": 2, "columns": 3, "replicates": 2, "vehicle_controls": 2}
    return make_plan(Design(drugs=[Drug(name="Eto", doses=doses)], **small | design))


def full_plan(**design):
    return make_plan(Design(drugs=[Drug(name="Eto", top=100)], **design))


@contextmanager
def seeded(folder, plan, **simulation):
    """A simulated station, and a lid that it has seeded."""
    set_up_simulated(folder / "printer", Simulation(**{"lost_share": 0} | simulation))
    with Station(folder / "printer") as station:
        lid = LidFolder.create(folder / "lid", plan, 1, lid_id="first")
        assert run(station, "seed", lid).state == "done"
        yield station, lid


def run(station, task, lid=None, watch=lambda run, status: None):
    """To its end, with the simulated operator."""
    ongoing = Run(station, task, lid, unattended=True, on_status=lambda s: watch(ongoing, s))
    ongoing.start()
    return ongoing.wait(60)


def misdeeds(lid, world):
    """Each way in which a dosed lid's record departs from what the bench really did."""
    plan, dish, found = lid.plan, world.dishes[lid.id], list(world.mishaps)
    records = {record.name: record for record in lid.record().drops}
    if len(dish.drops) > len(lid.pattern.drops):
        found.append("liquid fell beside the drops")
    for drop in lid.pattern.drops:
        puddle, record = dish.at(drop.x_mm, drop.y_mm), records.get(drop.name)
        doses = puddle.added_ul / plan.design.dose_ul if puddle else 0
        seedings = (puddle.volume_ul - puddle.added_ul) / plan.design.drop_ul if puddle else 0
        if doses > (1.01 if record else 0) or seedings > 1.01:
            found.append(f"{drop.name} had {seedings:.2f} seedings and {doses:.2f} doses")
        elif not record:
            continue
        elif record.fate == "dosed":
            wanted = {dose.drug: dose.final for dose in plan.solution(drop.solution).doses}
            had = puddle.contents.get("Eto", 0) if puddle else math.nan
            if min(doses, seedings) < 0.99 or not math.isclose(
                had, wanted.get("Eto", 0), rel_tol=0.02, abs_tol=1e-3
            ):
                found.append(f"{drop.name} counts as dosed, but had {doses:.2f} doses, {had:.3g}")
        elif not record.note or (record.fate == "missing" and puddle):
            found.append(f"{drop.name} was skipped with no good reason")
        elif record.fate == "not dosed" and (doses or "seeding" not in record.note):
            found.append(f"{drop.name} counts as not dosed: {record.note}")
    return found


def aiming_error_mm(lid, dish):
    """The worst, between where the nozzle dosed and where the plan has the drop."""
    pairs = ((drop, dish.at(drop.x_mm, drop.y_mm)) for drop in lid.pattern.drops if drop.solution)
    return max(abs(complex(*p.aimed_mm) - place_mm(drop)) for drop, p in pairs if p and p.added_ul)


@contextmanager
def at_each_step(strike, writes=lambda data: True):
    """Call `strike` after each write to the port, and on both sides of each journal entry."""
    write, append = LineLink.write, Journal.append

    def written(link, data):
        write(link, data)
        if writes(data):
            strike()

    def appended(journal, entry):
        strike()
        append(journal, entry)
        strike()

    LineLink.write, Journal.append = written, appended
    try:
        yield
    finally:
        LineLink.write, Journal.append = write, append


class Survey:
    """Registration through the simulated camera's pictures, with no controller between."""

    def __init__(self, plan, seed, *, camera=CAMERA, lost_share=0.2, lid_id=None, **pose):
        rng = random.Random(seed)
        self.pattern = pattern_of(plan, 1, new_code(plan, 1, f"lid {seed}"))
        laid = pattern_of(plan, 1, new_code(plan, 1, lid_id)) if lid_id else self.pattern
        kept = rng.sample(laid.drops, round((1 - lost_share) * len(laid.drops)))
        spread = rng.uniform(0.88, 1.1)
        drops = [
            Puddle(
                rng.gauss(drop.x_mm, 0.04),
                rng.gauss(drop.y_mm, 0.04),
                plan.design.drop_ul,
                viability=0.9,
                spread=spread * rng.gauss(1, 0.02),
            )
            for drop in kept
        ]
        # Half of the cases lie at the very limits.
        share = 1 if seed % 2 else rng.random()
        shift = cmath.rect(10 * math.sqrt(share), rng.uniform(0, math.tau))
        turn_deg = 20 * share * rng.choice((-1, 1))
        pose = {"x_mm": shift.real, "y_mm": shift.imag, "turn_deg": turn_deg} | pose
        self.dish = Dish(plan.lid_radius_mm, "", {}, drops=drops, **pose)
        self.asked, self.pictures, self.is_right = [], 0, lid_id is None
        self._seed, self._camera, self._drop_ul = seed, camera, plan.design.drop_ul

    def error_mm(self):
        """The worst over all the drops."""
        head = SimpleNamespace(
            optics=self._camera, sees=lambda _: True, park=lambda: None, picture_of=self._picture
        )
        station = SimpleNamespace(setup=SimpleNamespace(lid_mm=0j, dark_field=False))
        work = SimpleNamespace(head=head, station=station, ask=self._ask)
        eyes = CameraEyes(work, "lid 1", footprint_radius_mm(self._drop_ul))
        drops = self.pattern.drops
        found = find_lid(eyes, self.pattern, {drop.name for drop in drops}, set())
        return max(abs(found.place_mm(d) - self.dish.on_holder_mm(place_mm(d))) for d in drops)

    def _picture(self, place):
        self.pictures += 1
        return frame(self.dish, self._seed, self._camera, place)

    def _ask(self, topic, text, choices):
        self.asked.append(topic)
        if topic == "centre":
            self.dish.x_mm, self.dish.y_mm, self.dish.turn_deg = 1, -1, 3
        label = cmath.rect(1, math.radians(90 + self.dish.turn_deg))
        side = min(SIDES, key=lambda side: abs(SIDES[side] - label))
        return {"orientation": side, "identity": "yes" if self.is_right else "no"}.get(
            topic, "done"
        )
