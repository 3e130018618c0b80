"""Particles' images for people to look at, all at one scale and one contrast."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.particles import Particles
from cellwarden.report.plots import CAPTION_GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NEAREST = 40
SHEET_COLUMNS = 50
_LARGEST_PX = 48
_WHOLE_SHARE = 0.9
"""Of the images. The others are shrunk to fit."""


def _reach_px(particles: Particles) -> float:
    return float(np.quantile([max(crop.shape[:2]) for crop in particles.crops], _WHOLE_SHARE))


def squares(particles: Particles) -> Numbers:
    """Particles × side × side × RGB, in eight bits."""
    crops, reach_px = particles.crops, _reach_px(particles)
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

    sizes, every = [len(own) for own in groups.values()], Particles.joined(list(groups.values()))
    parts, columns = np.split(squares(every), np.cumsum(sizes)[:-1]), NEAREST // 2
    rows = [-(-size // columns) for size in sizes]
    figure = Figure((12, 0.6 * sum(rows) + 0.35 * len(rows) + 0.3), layout="constrained")
    grid = figure.subplots(len(rows), squeeze=False, height_ratios=rows)
    for (axes,), title, pictures in zip(grid, groups, parts, strict=True):
        show(axes, pictures, title, columns)
    width = (
        f"{_reach_px(every) * (every.um_per_px or 1):.0f} {'µm' if every.um_per_px else 'pixels'}"
    )
    scale = f"Each square is {width} wide. A larger image is shrunk to fit."
    figure.supxlabel(scale, fontsize=8, color=CAPTION_GREY)
    return figure
