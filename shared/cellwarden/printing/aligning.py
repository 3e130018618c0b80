"""Calibrates the camera on drops of water: its scale, its turn, and its offset from the nozzle.

With the head at h, a stretch of a drop's rim has the mean point p and the mean inward normal n, in
pixels. Then h + a·p + b·n = c for every picture, where c is the head's place with the drop in the
middle of the picture, a is a pixel in mm, and b is a times the radius. That is linear in all three.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from cellwarden.errors import InputError
from cellwarden.printing.registration.lattice import spiral
from cellwarden.printing.registration.rims import Arc, find_arcs
from cellwarden.printing.setup import CameraCalibration
from cellwarden.printing.upkeep import WATER
from cellwarden.printing.work import Work
from cellwarden.screens.geometry import footprint_radius_mm

_DROP_UL, _APART_MM = 30, 15
_STEPS_ROUND, _FEWEST_VIEWS, _MOST_SEARCHED = 12, 12, 80
_MOST_SCATTER_MM = 0.3


@dataclass(frozen=True)
class _View:
    head_mm: complex
    arc: Arc


@dataclass(frozen=True)
class _Fit:
    scale: complex
    mirrored: bool
    centre_mm: complex
    error_mm: float

    def mm(self, step_px: complex) -> complex:
        return self.scale * (step_px.conjugate() if self.mirrored else step_px)


def calibrate_camera(work: Work) -> str:
    head, station = work.head, work.station
    places = [station.setup.lid_mm + _APART_MM * step for step in (0, 1, 1j)]
    work.home()
    work.load(WATER, _DROP_UL * len(places))
    work.ask("spare-lid", "Lay a clean, empty lid in the holder, inside up.")
    for place in places:
        head.aim(place)
        head.dispense(_DROP_UL)
    offset, fits = complex(station.setup.camera_x_mm, station.setup.camera_y_mm), []
    tracer = _Tracer(work)
    for done, place in enumerate(places):
        work.desk.tell(step="Tracing a drop's rim", done=done, total=len(places))
        fits.append(tracer.trace(place - offset))
    head.park()
    offsets = np.array([place - fit.centre_mm for place, fit in zip(places, fits, strict=True)])
    offset, scale = complex(offsets.mean()), complex(np.mean([fit.scale for fit in fits]))
    scatter_mm = float(abs(offsets - offset).max())
    if scatter_mm > _MOST_SCATTER_MM or len({fit.mirrored for fit in fits}) > 1:
        raise InputError(
            f"the drops disagree by {scatter_mm:.2f} mm on where the camera is; check that the "
            "nozzle is clean, the camera is firm, and `buffered_frames` is high enough"
        )
    camera = CameraCalibration(
        um_per_px=1000 * abs(scale),
        turn_deg=math.degrees(cmath.phase(scale)),
        mirrored=fits[0].mirrored,
        x_mm=offset.real,
        y_mm=offset.imag,
        width_px=tracer.shape[1],
        height_px=tracer.shape[0],
    )
    station.keep(station.calibration.model_copy(update={"camera": camera}))
    work.desk.tell(done=len(places))
    return (
        f"A pixel is {camera.um_per_px:.3f} µm, and the camera is {camera.x_mm:.2f}, "
        f"{camera.y_mm:.2f} mm from the nozzle; each drop agrees within {scatter_mm:.2f} mm."
    )


class _Tracer:
    def __init__(self, work: Work) -> None:
        self._head, self._setup = work.head, work.station.setup
        self.shape = work.head.picture().shape
        mm_per_px = self._setup.rough_um_per_px / 1000
        self._radius_px = footprint_radius_mm(_DROP_UL) / mm_per_px
        self._field_mm = min(self.shape) * mm_per_px

    def trace(self, near_mm: complex) -> _Fit:
        """Round the rim, looking from just inside it and just outside."""
        views = self._first_views(near_mm)
        for _ in range(_STEPS_ROUND):
            fit, last = _solve(views, free_radius=False), views[-1]
            inwards = fit.mm(last.arc.inward) * float(np.median([v.arc.radius for v in views]))
            centre = last.head_mm + fit.mm(last.arc.point) + inwards
            radius_mm = abs(fit.scale) * float(np.median([v.arc.radius for v in views]))
            way = cmath.exp(1j * (cmath.phase(-inwards) + 2 * math.pi / _STEPS_ROUND))
            aside_mm = min(0.2 * min(self.shape) * abs(fit.scale), radius_mm / 2)
            for distance_mm in (radius_mm - aside_mm, radius_mm + aside_mm):
                views += self._view(centre + distance_mm * way)
        if len(views) < _FEWEST_VIEWS:
            raise InputError("the drop's rim was lost from sight; check the focus and the light")
        return _solve(views, free_radius=True)

    def _first_views(self, near_mm: complex) -> list[_View]:
        """Three, a small step apart along each axis."""
        step_mm = min(0.15 * self._field_mm, 1)
        for place in spiral(near_mm, 0.6 * self._field_mm, _MOST_SEARCHED):
            if views := self._view(place):
                for way in (step_mm, step_mm * 1j):
                    views += self._view(place + way) or self._view(place - way)
                if len(views) == 3:
                    return views
        raise InputError(
            "the camera finds no drop; check its focus, its light, and its rough offset and scale"
        )

    def _view(self, head_mm: complex) -> list[_View]:
        if not self._head.reaches(head_mm):
            return []
        self._head.travel(head_mm)
        arcs = find_arcs(self._head.picture(), self._radius_px, bright=self._setup.dark_field)
        nearest = sorted(arcs, key=lambda arc: abs(arc.point))[:1]
        return [_View(head_mm, arc) for arc in nearest]


def _solve(views: list[_View], *, free_radius: bool) -> _Fit:
    heads = np.array([view.head_mm for view in views])
    points, normals = np.array([(view.arc.point, view.arc.inward) for view in views]).T
    radius_px = np.median([view.arc.radius for view in views])
    fits = []
    for mirrored in (False, True):
        seen = np.array([points + radius_px * normals, *[normals] * free_radius])
        terms = np.vstack([np.ones(len(views)), -(seen.conj() if mirrored else seen)]).T
        solution = np.linalg.lstsq(terms, heads)[0]
        error_mm = float(np.linalg.norm(terms @ solution - heads))
        fits.append(_Fit(complex(solution[1]), mirrored, complex(solution[0]), error_mm))
    return min(fits, key=lambda fit: fit.error_mm)
