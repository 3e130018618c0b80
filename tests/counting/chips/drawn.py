"""Chips drawn as plainly as another program might, with nothing of Cellwarden's simulator."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Drawn:
    pixels: np.ndarray
    centres: np.ndarray
    spots: np.ndarray
    """Which spot each cell is on, row by row from 0."""


def drawn(
    layout,
    *,
    pitch=(48, 48),
    cells=8,
    radius=2,
    reach=0.36,
    margins=(0, 0, 0, 0),
    degrees=0,
    empty=(),
    apart=0,
    rim=0,
    seam=None,
    noise=2,
    seed=0,
):
    """`pitch` is across and down, `margins` are left, top, right, bottom, `empty` indexes spots.

    `cells` is one number, or one for each spot. A spot's cells are at least `apart` pixels apart.
    """
    rng = np.random.default_rng(seed)
    extent = np.multiply(pitch, layout[::-1])
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    turned = np.abs(turn) @ extent
    size = np.rint(turned + margins[:2] + margins[2:]).astype(int)
    pixels = np.full(size[::-1], 15, np.uint8)

    def at(column, row):
        return turn @ (np.multiply((column, row), pitch) - extent / 2) + turned / 2 + margins[:2]

    def fixed(point):
        return np.rint((point - 0.5) * 16).astype(int).tolist()

    counts = np.broadcast_to(cells, layout).copy()
    for index in empty:
        counts[index] = 0
    centres, spots = [], []
    for number, (row, column) in enumerate(np.ndindex(layout)):
        middle = at(column + 0.5, row + 0.5)
        if rim:
            cv2.circle(pixels, fixed(middle), round(16 * 0.45 * min(pitch)), rim, 1, shift=4)
        first = len(centres)
        while len(centres) < first + counts[row, column]:
            angle, far = rng.uniform(0, 2 * np.pi), reach * min(pitch) * rng.uniform() ** 0.5
            centre = middle + far * np.array([np.cos(angle), np.sin(angle)])
            if apart and any(np.hypot(*(centre - other)) < apart for other in centres[first:]):
                continue
            centres.append(centre)
            spots.append(number)
            light = int(rng.integers(120, 220))
            cv2.circle(pixels, fixed(centre), 16 * radius, light, -1, shift=4)
    if seam is not None:
        rows, columns = layout
        lines = [(at(0, r), at(columns, r)) for r in range(rows + 1)]
        for start, end in lines + [(at(c, 0), at(c, rows)) for c in range(columns + 1)]:
            cv2.line(pixels, fixed(start), fixed(end), seam, max(round(pitch[0] / 30), 1), shift=4)
    noisy = cv2.GaussianBlur(pixels, (0, 0), 0.6) + noise * rng.standard_normal(size[::-1], "f4")
    return Drawn(noisy.clip(0, 255).astype(np.uint8), np.reshape(centres, (-1, 2)), np.array(spots))
