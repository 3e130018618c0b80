"""Particles' images for people to look at, all at one scale and one contrast."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.particles import Particles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NEAREST = 40
SHEET_COLUMNS = 50
_LARGEST_PX = 48
_WHOLE_SHARE = 0.9
"""Of the images. The others are shrunk to fit."""


def squares(particles: Particles) -> Numbers:
    """Particles × side × side × RGB, in eight bits."""
    crops = particles.crops
    reach_px = float(np.quantile([max(crop.shape[:2]) for crop in crops], _WHOLE_SHARE))
    # JPEG's blocks then end where the squares do.
    side = min(16 * int(np.ceil(reach_px / 16)), _LARGEST_PX)
    black, white = np.quantile(np.concatenate([c.ravel() for c in crops[:300]]), (1e-4, 1 - 1e-4))
    found = np.empty((len(crops), side, side, 3), np.uint8)
    for square, crop in zip(found, crops, strict=True):
        scale = side / max(reach_px, *crop.shape[:2])
        size = [max(round(length * scale), 1) for length in crop.shape[1::-1]]
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        fitted = cv2.resize(crop.astype(np.float32), size, interpolation=method)
        fitted = ((fitted - black) * (255 / max(white - black, 1e-9))).clip(0, 255)
        fitted = fitted.reshape(size[1], size[0], -1)
        top, left = (side - size[1]) // 2, (side - size[0]) // 2
        square[:] = (fitted[0].mean(axis=0) + fitted[-1].mean(axis=0)) / 2
        square[top : top + size[1], left : left + size[0]] = fitted
    return found


def montage(pictures: Numbers, columns: int) -> Numbers:
    """Row by row, on white."""
    count, side = pictures.shape[:2]
    full = np.pad(pictures, ((0, -count % columns), (0, 0), (0, 0), (0, 0)), constant_values=255)
    return full.reshape(-1, columns, side, side, 3).swapaxes(1, 2).reshape(-1, columns * side, 3)


def sheet(particles: Particles) -> str:
    """An address that holds them all as one JPEG."""
    pixels = montage(squares(particles), SHEET_COLUMNS)[..., ::-1]
    _, jpeg = cv2.imencode(".jpg", np.ascontiguousarray(pixels), [cv2.IMWRITE_JPEG_QUALITY, 80])
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.data).decode()}"


def nearest(points: Numbers, point: Numbers) -> Numbers:
    return np.argsort(np.linalg.norm(points - point, axis=1), kind="stable")[:NEAREST]


def show(axes: Axes, pictures: Numbers, title: str, columns: int) -> None:
    framed = np.pad(pictures, ((0, 0), (0, 1), (0, 1), (0, 0)), constant_values=255)
    axes.imshow(montage(framed, columns))
    axes.set_title(title, fontsize=10, loc="left", parse_math=False)
    axes.set_axis_off()


def draw(groups: Mapping[str, Particles]) -> Figure:
    """Each group under its title; none is empty."""
    from matplotlib.figure import Figure

    sizes = [len(group) for group in groups.values()]
    parts = np.split(squares(Particles.joined(list(groups.values()))), np.cumsum(sizes)[:-1])
    figure = Figure((12, 1.55 * len(groups) + 0.2), layout="constrained")
    for number, (title, pictures) in enumerate(zip(groups, parts, strict=True), 1):
        show(figure.add_subplot(len(groups), 1, number), pictures, title, NEAREST // 2)
    return figure
