"""What the simulated camera sees of the lid, which is lit from behind."""

import zlib
from functools import cache

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.printing.bench.world import Dish, Puddle
from cellwarden.printing.optics import field_mm, step_mm
from cellwarden.printing.setup import CameraCalibration
from cellwarden.spheroids.simulator import (
    LINES,
    Conditions,
    draw_drop,
    own_viability,
    usual_conditions,
)

_COARSE = 2
"""The lid is out of focus, so it is drawn at half the resolution."""
_EDGE_MM, _SHADOW_MM, _SPHEROID_MM = 0.015, 0.45, 0.22
_OVAL = 0.01
"""How far a drop is from round, as a share of its radius."""
_DIRT_CELL_MM, _SCRATCHED, _DUSTY = 3, 0.15, 0.4


def frame(dish: Dish | None, seed: int, camera: CameraCalibration, axis_mm: complex) -> Numbers:
    """`axis_mm` is where the camera looks, from the holder's middle."""
    shape = (camera.height_px, camera.width_px)
    conditions = _conditions(seed, dish.line if dish else "")
    offsets_mm, light, noise = _sensor(camera)
    if dish:
        middle = dish.on_lid_mm(axis_mm)
        turn = dish.on_lid_mm(1) - dish.on_lid_mm(0)
        reach_mm = float(abs(offsets_mm[0, 0]))
        near = [d for d in dish.drops if abs(d.place_mm - middle) < reach_mm + 4 and not d.lost]
        places = np.complex64(middle) + np.complex64(turn) * offsets_mm
        for drop in near:
            away_mm = dish.on_holder_mm(drop.place_mm) - axis_mm
            sharp = (shape, camera.um_per_px) == (conditions.shape, conditions.um_per_px)
            if sharp and abs(away_mm) < 0.3 * field_mm(camera) and drop.radius_mm > 2 * reach_mm:
                return _close_up(drop, seed, conditions, camera, away_mm)
            light = light * _through(drop, places, max(_EDGE_MM, camera.um_per_px / 1000))
        light = light * _dirt(seed, places, middle, reach_mm)
    grey = cv2.resize(light * np.float32(conditions.ground), shape[::-1])
    start = zlib.crc32(repr(axis_mm).encode()) % shape[1]
    grey += np.float32(conditions.noise) * noise[:, start : start + shape[1]]
    return cv2.convertScaleAbs(grey)


@cache
def _conditions(seed: int, line: str) -> Conditions:
    return usual_conditions(np.random.default_rng(seed), line if line in LINES else "mIMCD3")


@cache
def _sensor(camera: CameraCalibration) -> tuple[Numbers, Numbers, Numbers]:
    """Each coarse pixel's place in mm and its share of the light, and a strip of noise."""
    rows, columns = camera.height_px // _COARSE, camera.width_px // _COARSE
    right, up = np.arange(columns) - (columns - 1) / 2, (rows - 1) / 2 - np.arange(rows)[:, None]
    offsets = _COARSE * (right * step_mm(camera, 1) + up * step_mm(camera, 1j))
    light = 1 + 0.08 * right / columns - 0.25 * (right**2 + up**2) / columns**2
    noise = np.random.default_rng(0).standard_normal((camera.height_px, 2 * camera.width_px))
    return offsets.astype(np.complex64), light.astype(np.float32), noise.astype(np.float32)


def _through(drop: Puddle, places: Numbers, edge_mm: float) -> Numbers:
    """A drop is a lens: dark at its steep rim, and clear in the middle."""
    away = places - np.complex64(drop.place_mm)
    distance = np.maximum(abs(away), 1e-6)
    long_axis = np.complex64(np.exp(1e3j * drop.x_mm))
    oval = ((away * away * long_axis).real) / (distance * distance)
    depth = drop.radius_mm * (1 + _OVAL * oval) - distance
    inside = np.clip(depth / (2 * edge_mm) + 0.5, 0, 1)
    shade = inside * (0.15 + 0.5 * np.exp(-np.maximum(depth, 0) / _SHADOW_MM))
    if drop.viability is not None:
        shade += 0.4 * np.clip((_SPHEROID_MM - distance) / edge_mm, 0, 1)
    return 1 - shade


def _dirt(seed: int, places: Numbers, middle: complex, reach_mm: float) -> Numbers | float:
    """Scratches and dust, which keep their places on the lid."""
    light: Numbers | float = 1.0
    low, high = (
        np.floor((np.array([middle.real, middle.imag]) + side * reach_mm) / _DIRT_CELL_MM)
        for side in (-1, 1)
    )
    for i in range(int(low[0]), int(high[0]) + 1):
        for j in range(int(low[1]), int(high[1]) + 1):
            kind, x, y, angle = np.random.default_rng([seed, i + 1000, j + 1000]).random(4)
            spot = _DIRT_CELL_MM * complex(i + 0.3 + 0.4 * x, j + 0.3 + 0.4 * y)
            if kind < _DUSTY and abs(spot - middle) < reach_mm + 0.9:
                away = (places - np.complex64(spot)) * np.complex64(np.exp(1j * np.pi * angle))
                length_mm, width_mm = (0.9, 0.03) if kind < _SCRATCHED else (0.06, 0.06)
                reach = np.square(away.real / length_mm) + np.square(away.imag / width_mm)
                light = light * (1 - 0.4 * np.clip(1 - reach, 0, 1))
    return light


def _close_up(
    drop: Puddle, seed: int, conditions: Conditions, camera: CameraCalibration, away_mm: complex
) -> Numbers:
    rng = np.random.default_rng([seed, zlib.crc32(repr(drop.place_mm).encode())])
    viability = own_viability(drop.viability or 0, rng)
    pixels = draw_drop(viability, conditions, rng, spheroids=int(drop.viability is not None)).pixels
    away_px = away_mm / step_mm(camera, 1)
    up_px = -away_px.imag if camera.mirrored else away_px.imag
    shift = np.array([[1, 0, round(away_px.real)], [0, 1, -round(up_px)]], np.float32)
    return cv2.warpAffine(pixels, shift, pixels.shape[::-1], borderMode=cv2.BORDER_REFLECT)
