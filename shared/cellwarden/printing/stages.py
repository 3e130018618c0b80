"""The three stages. Each does what the journal does not yet show, and gives its outcome."""

from collections import Counter
from functools import partial

import cv2

from cellwarden.arrays import Numbers
from cellwarden.devices.journal import sync
from cellwarden.images import write_simulated
from cellwarden.printing.dialogue import SUSPENSION, label
from cellwarden.printing.lids import picture_name
from cellwarden.printing.optics import field_mm, from_middle, step_mm
from cellwarden.printing.pattern import place_mm
from cellwarden.printing.visit import Visit
from cellwarden.screens.plan import Drop
from cellwarden.spheroids.segmentation import segment

_INCUBATE = "Turn the lid over quickly onto its dish of PBS, and put it in the incubator."
_OFF_CENTRE = 0.2
"""Of the camera's field."""


def seed(visit: Visit) -> str:
    drops, design = visit.lid.pattern.drops, visit.lid.plan.design
    left = [drop for drop in drops if not visit.stage.has_dealt_with(drop.name)]
    visit.report("Seeding", drops)
    visit.begin()
    if left:
        needed_ul = len(left) * design.drop_ul
        visit.load(SUSPENSION, needed_ul, needed_ul + design.dead_volume_ul, wash=False)
        visit.take_out()
        if visit.stage.replaced:
            visit.register()
            visit.check_reach(left)
    for drop in left:
        visit.report(f"Seeding {drop.name}", drops)
        visit.pump_into(drop, design.drop_ul)
    visit.report("Seeded", drops)
    visit.finish(_INCUBATE)
    doubtful = ", ".join(sorted(visit.stage.in_doubt))
    interrupted = f" Left out, since its seeding was interrupted: {doubtful}." if doubtful else ""
    return f"Seeded {len(visit.stage.done)} drops.{interrupted} Dose them in a day."


def dose(visit: Visit) -> str:
    plan, seeded = visit.lid.plan, visit.history.stages["seed"].done
    every = [drop for drop in visit.lid.pattern.drops if drop.solution and drop.name in seeded]

    def waiting(solution: int | None = None) -> list[Drop]:
        """By each drop's own solution, which is what the analysis takes it to have had."""
        left = (drop for drop in every if not visit.stage.has_dealt_with(drop.name))
        return [drop for drop in left if solution in (None, drop.solution)]

    visit.report("Dosing", every)
    visit.begin()
    wash = False
    for loading in plan.lid(visit.lid.number).loadings:
        # A wash is still due if the solution that needed it has no drops left.
        wash |= loading.wash
        if not (left := waiting(loading.solution)):
            continue
        liquid = label(plan.solution(loading.solution))
        visit.load(liquid, len(left) * plan.design.dose_ul, loading.load_ul, wash=wash)
        wash = False
        if not visit.found:
            visit.take_out()
            visit.register()
            visit.check_reach(waiting())
            for drop in waiting():
                visit.report(f"Looking for {drop.name}", every)
                _is_there(visit, drop)
        for drop in _short_path(waiting(loading.solution)):
            visit.report(f"Dosing {drop.name} with {liquid}", every)
            visit.pump_into(drop, plan.design.dose_ul)
    visit.report("Dosed", every)
    visit.finish(_INCUBATE)
    return f"{_fates(visit)} Photograph them in a day."


def photograph(visit: Visit) -> str:
    dosed = visit.history.stages["dose"]
    drops = [d for d in visit.lid.pattern.drops if d.name in dosed.done | dosed.in_doubt]
    left = [drop for drop in drops if not visit.stage.has_dealt_with(drop.name)]
    visit.report("Photographing", drops)
    visit.begin()
    if left:
        visit.take_out()
        visit.register()
    um_per_px = visit.work.head.optics.um_per_px
    for drop in left:
        visit.report(f"Photographing {drop.name}", drops)
        if not _is_there(visit, drop):
            continue
        file = visit.lid.path / picture_name(drop.name)
        picture = visit.undisturbed(partial(_centred_picture, visit, drop))
        if visit.work.station.simulated:
            write_simulated(file, picture, um_per_px=um_per_px)
        else:
            file.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
        sync(file, file.parent)
        visit.note("pictured", drop=drop.name, um_per_px=um_per_px)
    visit.report("Photographed", drops)
    visit.finish("Take the lid off the printer.")
    return f"{_fates(visit)} {len(visit.stage.done)} were photographed."


def _is_there(visit: Visit, drop: Drop) -> bool:
    """A drop is written off only if the lid is sure not to have moved."""
    there = visit.undisturbed(lambda: bool(visit.found and visit.found.has(drop)))
    if not there:
        visit.note("missing", drop=drop.name)
    return there


def _centred_picture(visit: Visit, drop: Drop) -> Numbers:
    """A spheroid need not lie in the very middle of its drop."""
    head, place = visit.work.head, visit.place(drop)
    picture = head.picture_of(place)
    for shape in segment(picture, um_per_px=head.optics.um_per_px).shapes[:1]:
        away_mm = step_mm(head.optics, from_middle(shape.x_px, shape.y_px, picture.shape))
        is_off = _OFF_CENTRE * field_mm(head.optics) < abs(away_mm) < visit.lid.plan.drop_radius_mm
        if is_off and head.sees(place + away_mm):
            return head.picture_of(place + away_mm)
    return picture


def _short_path(drops: list[Drop]) -> list[Drop]:
    """To the nearest each time: one solution's drops are scattered, so rows are of no help."""
    path = drops[:1]
    left = drops[1:]
    while left:
        path.append(min(left, key=lambda drop: abs(place_mm(drop) - place_mm(path[-1]))))
        left.remove(path[-1])
    return path


def _fates(visit: Visit) -> str:
    drops = visit.lid.record().drops
    parts = [
        f"{count} {fate}"
        + ("" if fate == "dosed" else f" ({', '.join(d.name for d in drops if d.fate == fate)})")
        for fate, count in Counter(drop.fate for drop in drops).most_common()
    ]
    return f"Of {len(drops)} drops: {'; '.join(parts)}."
