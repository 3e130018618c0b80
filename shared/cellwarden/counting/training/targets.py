"""What the network should say of a crop, and the loss that holds it to that."""

from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cellwarden.arrays import Numbers
from cellwarden.counting import maps
from cellwarden.counting.cells import ANGLES, CORNERS, Cells

_MOST_CELLS = 192
_PEAKS = 192
_LEAST_AREA_PX = 2.5
_REACH_PX = 8
_WEIGHTS = {"heat": 30, "score": 1.5, "radii": 2, "inside": 1, "size": 0.5}


def within(cells: Cells, low: Numbers, high: Numbers) -> Cells:
    """The parts of the cells that lie in a box, each about its own centre."""
    near = ((cells.outlines.max(axis=1) > low) & (cells.outlines.min(axis=1) < high)).all(axis=1)
    corners = np.clip(cells.outlines[near], low, high).astype(np.float64)
    following = np.roll(corners, -1, axis=1)
    cross = corners[..., 0] * following[..., 1] - corners[..., 1] * following[..., 0]
    is_cut = (corners != cells.outlines[near]).any(axis=(1, 2))
    kept = np.abs(cross.sum(axis=1)) > np.where(is_cut, 2 * _LEAST_AREA_PX, 1e-3)
    corners, following, cross = corners[kept], following[kept], cross[kept, :, None]
    centres = ((corners + following) * cross).sum(axis=1) / (3 * cross.sum(axis=1))
    return Cells.around(centres, _radii(corners - centres[:, None]))


def _radii(corners: Numbers) -> Numbers:
    """Of polygons about the origin, at `ANGLES`. One interpolation serves all, laid end to end."""
    if not len(corners):
        return np.empty((0, CORNERS))
    angles = np.arctan2(corners[..., 1], corners[..., 0]) % (2 * np.pi)
    order = np.argsort(angles, axis=1)[:, [-1, *range(CORNERS), 0]]
    lengths = np.take_along_axis(np.hypot(corners[..., 0], corners[..., 1]), order, axis=1)
    angles = np.take_along_axis(angles, order, axis=1)
    angles[:, 0] -= 2 * np.pi
    angles[:, -1] += 2 * np.pi
    apart = 8 * np.pi * np.arange(len(corners))[:, None]
    return np.maximum(np.interp(ANGLES + apart, (angles + apart).ravel(), lengths.ravel()), 0.5)


def targets(cells: Cells, side_px: int, *, countable: bool) -> dict[str, Numbers]:
    """Unless the cells are of a size that is `countable`, only their size is learned."""
    diameters = cells.diameters_px
    size = np.zeros((side_px // maps.STRIDE,) * 2, np.float32)
    corners = np.rint(((cells.outlines + 0.5) / maps.STRIDE - 0.5) * 8).astype(np.int32)
    for polygon, diameter in zip(corners, diameters.tolist(), strict=True):
        cv2.fillConvexPoly(size, polygon, (diameter,), shift=3)
    table = np.zeros((_MOST_CELLS, 3 + CORNERS), np.float32)
    heat = np.zeros((side_px, side_px), np.float16)
    if countable := countable and len(cells) <= _MOST_CELLS:
        radii = np.linalg.norm(cells.outlines - cells.centres[:, None], axis=2)
        table[: len(cells)] = np.column_stack([cells.centres, diameters, np.log(radii)])
        heat[:] = _heat(cells.centres, diameters, side_px)
    return {
        "heat": heat,
        "size": size.astype(np.float16),
        "cells": table,
        "countable": np.array(countable, np.float32),
    }


def _heat(centres: Numbers, diameters: Numbers, side_px: int) -> Numbers:
    places = np.rint(centres).astype(int)[..., None] + np.arange(-_REACH_PX, _REACH_PX + 1)
    sigma = np.clip(diameters / 8, 1.3, 2.6)[:, None, None]
    x, y = np.exp(-0.5 * ((places - centres[..., None]) / sigma) ** 2).transpose(1, 0, 2)
    wide = side_px + 2 * _REACH_PX + 2
    columns, rows = (places + _REACH_PX + 1).clip(0, wide - 1).transpose(1, 0, 2)
    heat = np.zeros(wide * wide)
    flat = rows[:, :, None] * wide + columns[:, None]
    np.maximum.at(heat, flat.ravel(), (y[:, :, None] * x[:, None]).ravel())
    inner = slice(_REACH_PX + 1, -_REACH_PX - 1)
    return heat.reshape(wide, wide)[inner, inner]


def objective(outputs: Tensor, wanted: Mapping[str, Tensor]) -> dict[str, Tensor]:
    entropy = functional.binary_cross_entropy_with_logits
    cells, countable, size = wanted["cells"], wanted["countable"], wanted["size"].float()
    heat = functional.pixel_shuffle(outputs[:, maps.HEAT], maps.STRIDE)[:, 0]
    inside = (size > 0).float()
    # A peak is found about a pixel from the true centre, and the outline is read there.
    near = (cells[..., :2] + torch.randn_like(cells[..., :2])).round()
    radii = _read(outputs[:, maps.RADII], near.clamp(0, heat.shape[-1] - 1).long())
    peaks, is_peak = _peaks(heat.detach())
    scores = _read(outputs[:, maps.SCORE, None], peaks)[..., 0]
    by_pixel = entropy(heat, wanted["heat"].float(), reduction="none")
    by_peak = entropy(scores, _is_best(peaks, is_peak, cells), reduction="none")
    losses = {
        "heat": _mean(by_pixel.mean(dim=(1, 2)), countable),
        "score": _mean(by_peak, is_peak * countable[:, None]),
        "radii": _mean((radii - cells[..., 3:]).abs().mean(dim=2), cells[..., 2] > 0),
        "inside": entropy(outputs[:, maps.INSIDE], inside),
        "size": _mean((outputs[:, maps.SIZE] - size.clamp(min=1).log()).abs(), inside / (size + 4)),
    }
    total = torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()
    return {"loss": total, **losses}


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _read(channels: Tensor, points: Tensor) -> Tensor:
    """Batch × points × channels, at points (x, y) of the input."""
    x, y = (points // maps.STRIDE).unbind(-1)
    flat = (y * channels.shape[-1] + x)[:, None].expand(-1, channels.shape[1], -1)
    return channels.flatten(2).gather(2, flat).transpose(1, 2)


def _peaks(heat: Tensor) -> tuple[Tensor, Tensor]:
    """The highest peaks first, as points, and whether each row holds one."""
    tops = heat.masked_fill(heat < functional.max_pool2d(heat, 3, 1, 1), -torch.inf)
    heights, flat = tops.flatten(1).topk(_PEAKS)
    side = heat.shape[-1]
    return torch.stack([flat % side, flat // side], dim=-1), heights > maps.LOWEST_PEAK


def _is_best(peaks: Tensor, is_peak: Tensor, cells: Tensor) -> Tensor:
    """1 for the highest of the peaks that are inside a cell and nearest to it."""
    gaps = (peaks[:, :, None] - cells[:, None, :, :2]).norm(dim=-1)
    reach = torch.where(cells[..., 2] > 0, cells[..., 2].clamp(min=6) / 2, 1e-6)
    distance, nearest = ((gaps + 1e-3) / reach[:, None]).min(dim=2)
    hits = is_peak & (distance < 1)
    rivals = (nearest[:, :, None] == nearest[:, None]) & hits[:, None]
    return (hits & ~rivals.tril(-1).any(dim=2)).float()
