"""The tasks that need no cells: a check, a flush, a dry run, and calibrating the pump."""

from collections.abc import Iterable

import cv2

from cellwarden.devices.pump import Weighing, calibrate
from cellwarden.errors import InputError
from cellwarden.printing.head import Head
from cellwarden.printing.pattern import Pattern, place_mm
from cellwarden.printing.work import Work
from cellwarden.screens.plan import Drop

WATER = "water"
_WEIGHED_UL = 300
_STROKES_UL = (30, 5, 30, 5)
"""A seeding and a dose, since a pump can be true for one and not for the other."""


def check(work: Work) -> str:
    station = work.station
    work.home()
    work.desk.tell(step="Going to the lid's holder")
    work.head.travel(station.setup.lid_mm)
    picture, file = work.head.picture(), station.folder / "check.png"
    file.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    work.head.park()
    for part in ("pump", "camera"):
        if not getattr(station.calibration, part):
            work.desk.warn(f"The {part} has not been calibrated.")
    height_px, width_px = picture.shape
    return f"It homes and moves, and the camera gives {width_px}×{height_px} pixels: see {file}."


def flush(work: Work) -> str:
    work.home()
    work.flush(WATER)
    return "The tube has been flushed with water."


def check_limits(head: Head, lid_mm: complex, drops: Iterable[Drop]) -> None:
    for drop in drops:
        for part, can in (("nozzle", head.reaches), ("camera", head.sees)):
            if not can(lid_mm + place_mm(drop)):
                raise InputError(f"the {part} cannot reach drop {drop.name} within the soft limits")


def dry_run(work: Work, pattern: Pattern) -> str:
    work.home()
    work.ask("spare-lid", "Lay an empty lid in the holder, inside up. Nothing will be pumped.")
    began_s = work.station.now_s()
    for done, drop in enumerate(pattern.drops):
        work.desk.tell(step=f"Over {drop.name}", done=done, total=len(pattern.drops))
        work.head.aim(work.station.setup.lid_mm + place_mm(drop))
    work.desk.tell(done=len(pattern.drops))
    work.head.park()
    taken_s = work.station.now_s() - began_s
    return f"The nozzle passed over all {len(pattern.drops)} drops in {taken_s:.0f} s."


def calibrate_pump(work: Work) -> str:
    head, station = work.head, work.station
    work.home()
    # Until it is calibrated, the pump may give far more than is asked.
    work.load(WATER, 3 * _WEIGHED_UL * len(_STROKES_UL))
    weighings = []
    for done, stroke_ul in enumerate(_STROKES_UL):
        work.desk.tell(step="Weighing", done=done, total=len(_STROKES_UL))
        work.ask("tare", "Tare an empty tube on the balance, and stand it under the nozzle.")
        for _ in range(_WEIGHED_UL // stroke_ul):
            work.desk.checkpoint()
            head.dispense(stroke_ul)
        mass_mg = work.ask("weigh", "How much does its water weigh?", choices=(), unit="mg")
        weighings.append(Weighing(_WEIGHED_UL / head.pump.ul_per_mm, float(mass_mg)))
    pump = calibrate(weighings)
    if not 0.1 < pump.ul_per_mm / head.pump.ul_per_mm < 10:
        raise InputError(
            f"the pump would give {pump.ul_per_mm:.3g} µl/mm, against {head.pump.ul_per_mm:.3g} "
            "so far; give each mass in mg, or set `rough_ul_per_mm` nearer"
        )
    station.keep(station.calibration.model_copy(update={"pump": pump}))
    work.desk.tell(done=len(_STROKES_UL))
    return (
        f"The pump gives {pump.ul_per_mm:.4g} µl/mm; each weighing is within {pump.deviation:.1%}."
    )
