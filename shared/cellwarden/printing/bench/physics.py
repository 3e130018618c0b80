"""What the motors and the operator's hands do to the bench's world."""

import cmath
import math
import random
from pathlib import Path

from pydantic import TypeAdapter

from cellwarden.devices.motion import Position
from cellwarden.printing.bench.simulation import UL_PER_MM, Placement, Simulation, machine
from cellwarden.printing.bench.world import Dish, Puddle, World, mixed

DISH, _DISHES, WORLD = TypeAdapter(Dish), TypeAdapter(dict[str, Dish]), TypeAdapter(World)
_BENCH_FILE = "bench.json"
_LANDING_MM, _SPREAD = 0.04, 0.02
"""Standard deviations, of where a drop lands and of its radius."""
_RIM_BELOW_TRAVEL_MM, _BEAKER_MM = 8, 15


class Physics:
    """The world is saved whenever liquid or a lid moves, so that it outlasts this process too."""

    def __init__(self, folder: Path, simulation: Simulation) -> None:
        self._folder, self._simulation = folder / "world", simulation
        self._folder.mkdir(exist_ok=True)
        self.setup = setup = machine(simulation)
        self.pump_axis = "E" if setup.firmware == "marlin" else setup.pump_axis
        file = self._folder / _BENCH_FILE
        self.world = WORLD.validate_json(file.read_bytes()) if file.exists() else World()
        for file in self._folder.glob("lid-*.json"):
            self.world.dishes |= _DISHES.validate_json(file.read_bytes())
        heights = {} if setup.travel_z_mm is None else {"Z": setup.travel_z_mm}
        parked = {"X": setup.waste_x_mm, "Y": setup.waste_y_mm, **heights, self.pump_axis: 0.0}
        head = self.world.head_mm
        if head.keys() != parked.keys() or head["X"] * parked["X"] < 0:
            self.world.head_mm = parked
        self.placement: Placement | None = None

    def save(self, lid_id: str | None = None) -> None:
        """Of the lids, only this one or the one on the printer can have changed."""
        files = {}
        if dish := self.world.dishes.get(lid_id := lid_id or self.world.on_holder or ""):
            files[f"lid-{dish.number}.json"] = _DISHES.dump_json({lid_id: dish})
        files[_BENCH_FILE] = WORLD.dump_json(self.world, exclude={"dishes"})
        for name, content in files.items():
            (draft := self._folder / ".draft").write_bytes(content)
            draft.replace(self._folder / name)

    @property
    def dish(self) -> Dish | None:
        return self.world.dishes.get(self.world.on_holder or "")

    @property
    def nozzle_mm(self) -> complex:
        """From the holder's middle."""
        return complex(self.world.head_mm["X"], self.world.head_mm["Y"]) - self.setup.lid_mm

    def moved(self, start: Position, end: Position, taken_s: float) -> None:
        world, was_inside = self.world, self._is_over_lid()
        world.head_mm, world.ahead_s = dict(end), world.ahead_s + taken_s
        travel_z_mm = self.setup.travel_z_mm
        low = travel_z_mm is not None and end["Z"] < travel_z_mm - _RIM_BELOW_TRAVEL_MM
        if low and was_inside != self._is_over_lid():
            world.mishaps.append("the nozzle struck the lid's rim")
        if (turned_mm := end[self.pump_axis] - start[self.pump_axis]) > 1e-9:
            self._dispense(turned_mm * UL_PER_MM)
            self.save()

    def place(self, lid_id: str, new: Dish, *, discard: bool) -> None:
        """A lid that is new lies true, since its seeding is what defines its frame."""
        placement, self.placement = self.placement, None
        lid_id = placement.lid_id if placement and placement.lid_id else lid_id
        dishes, self.world.on_holder = self.world.dishes, lid_id
        new.number = dishes[lid_id].number if lid_id in dishes else len(dishes)
        dish = dishes[lid_id] = new if discard else dishes.get(lid_id, new)
        if dish.drops:
            placement = placement or self._any_placement(dish)
            dish.x_mm, dish.y_mm, dish.turn_deg = placement.x_mm, placement.y_mm, placement.turn_deg
            for drop in filter(None, (dish.at(*place) for place in placement.lost)):
                drop.lost = True

    def incubate(self, lid_id: str) -> None:
        if self.world.on_holder == lid_id:
            self.world.on_holder = None
        if dish := self.world.dishes.get(lid_id):
            dish.incubate()
            self.save(lid_id)

    def _any_placement(self, dish: Dish) -> Placement:
        rng, most = self._chance(), self._simulation
        shift = cmath.rect(most.shift_mm * math.sqrt(rng.random()), rng.uniform(0, math.tau))
        return Placement(
            x_mm=shift.real,
            y_mm=shift.imag,
            turn_deg=rng.uniform(-most.turn_deg, most.turn_deg),
            lost=tuple((d.x_mm, d.y_mm) for d in dish.drops if rng.random() < most.lost_share),
        )

    def _chance(self) -> random.Random:
        self.world.draws += 1
        return random.Random(self._simulation.seed * 1_000_003 + self.world.draws)

    def _is_over_lid(self) -> bool:
        dish = self.dish
        return dish is not None and abs(dish.on_lid_mm(self.nozzle_mm)) < dish.radius_mm

    def _dispense(self, asked_ul: float) -> None:
        world, dish = self.world, self.dish
        volume_ul, contents = world.plumbing.pump(asked_ul)
        if volume_ul < asked_ul:
            world.mishaps.append("the pump drew air")
        if abs(self.nozzle_mm + self.setup.lid_mm - self.setup.waste_mm) < _BEAKER_MM:
            world.collected_ul += volume_ul
        elif not dish or not self._is_over_lid():
            world.mishaps.append(f"{volume_ul:.1f} µl was spilt")
        elif volume_ul:
            place = dish.on_lid_mm(self.nozzle_mm)
            if not (drop := dish.at(place.real, place.imag)):
                rng = self._chance()
                x_mm, y_mm = (rng.gauss(mm, _LANDING_MM) for mm in (place.real, place.imag))
                dish.drops.append(drop := Puddle(x_mm, y_mm, spread=rng.gauss(0.97, _SPREAD)))
            drop.contents = mixed(drop.contents, drop.volume_ul, contents, volume_ul)
            drop.volume_ul += volume_ul
            drop.aimed_mm = (place.real, place.imag)
            drop.added_ul += volume_ul * dish.incubated
