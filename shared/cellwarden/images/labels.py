"""Reads what people draw over an image: a mask of each cell, or a dot on it."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images import projection
from cellwarden.images.formats import opened
from cellwarden.images.orientation import upright
from cellwarden.images.patches import patches, pieces

_SOFT_LEVELS = 16
_MOST_CLASSES = 4
_VIVID = 100
"""The least difference between a painted dot's colours, out of 255."""


def read_labels(path: Path | str) -> Numbers:
    """An upright 32-bit image with 0 for the background and another value for each cell."""
    values, lossy = _drawing(Path(path))
    if lossy or _has_soft_edges(values):
        values = _thresholded(values)
    if values.ndim == 3:
        # Each patch is a cell, since programs run out of colours and repeat them.
        return patches(_on_zero(_colour_codes(values)))
    if _is_two_valued(values):
        return pieces(_foreground(values), 4)
    if values.dtype.kind == "f" and (values % 1).any():
        raise InputError("the mask holds fractions; save whole-number labels, or threshold it")
    values = np.maximum(values, 0)
    if values.max() >= 2**31 - 1:
        values = np.searchsorted(np.union1d(values, np.zeros(1, values.dtype)), values)
    labels = _on_zero(values.astype(np.int32))
    apart, used = patches(labels), len(np.unique(labels[labels > 0]))
    # A cell may show in two parts behind another; many more parts mean that values are reused.
    if apart.max() <= 2 * used + 1:
        return labels
    if used <= _MOST_CLASSES:
        raise InputError(
            f"the mask has {apart.max()} patches but only {used} values, which may be classes; "
            "give each cell its own value, or save the cells white on black"
        )
    return apart


def read_dots(path: Path | str) -> tuple[Numbers, tuple[int, ...]]:
    """The middle of each dot as N × 2 of x and y, and the upright image's shape.

    The dots lie on a plain background, or are painted in colour on a grey copy of the image.
    """
    values, lossy = _drawing(Path(path))
    if values.ndim == 3:
        vivid = np.ptp(values, axis=2) >= _VIVID * (257 if values.dtype == np.uint16 else 1)
        values, lossy = (vivid, False) if vivid.any() else (values.max(axis=2), lossy)
    if lossy:
        values = _thresholded(values)
    dots = _foreground(values) if _is_two_valued(values) else values > max(values.min(), 0)
    if dots.mean() > 0.5:
        raise InputError("the image is not dots on a plain background; save the dots by themselves")
    return cv2.connectedComponentsWithStats(dots.astype(np.uint8))[3][1:], dots.shape


def _drawing(path: Path) -> tuple[Numbers, bool]:
    """The stored values, a palette's indices included, with colours only if there are any."""
    with opened(path) as stack:
        if stack.axes.replace("S", "") != "YX":
            raise InputError("the file is a stack; save the marks of each image as one plane")
        values = projection.plane(replace(stack, palette=None))
    if stack.alpha:
        colours, alpha = values[..., :-1], values[..., -1]
        shown = alpha > alpha.max() / 2
        if alpha.min() == alpha.max():
            values = colours
        elif (colours[shown].max(axis=1) == 0).any():
            values = shown  # Black paint on a clear layer.
        else:
            values = colours * shown[..., None]
    if values.ndim == 3 and (values == values[..., :1]).all():
        values = values[..., 0]
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    return np.ascontiguousarray(upright(values, stack.orientation)), stack.lossy


def _colour_codes(colours: Numbers) -> Numbers:
    """A number for each colour, and 0 for black."""
    if colours.dtype.kind == "f" or colours.itemsize > 2:
        colours = colours / max(colours.max(), 1) * 255
    codes: Numbers = colours[..., :3].astype(np.uint16) @ np.array([1, 2**16, 2**32])
    return codes


def _on_zero(values: Numbers) -> Numbers:
    """Labels with 0 for the background, which a palette or a white page may have given another."""
    kinds, lengths = np.unique(_rim(values), return_counts=True)
    around = values == kinds[lengths.argmax()]
    if 2 * lengths.max() > lengths.sum() and around.sum() > (values == 0).sum():
        values = (values + 1) * ~around
    # Inside a cell neighbours are equal; in a photograph they differ.
    both = (values[:, 1:] > 0) & (values[:, :-1] > 0)
    if 4 * np.count_nonzero(both & (values[:, 1:] != values[:, :-1])) > np.count_nonzero(both):
        raise InputError(
            "the mask looks like a photograph; give each cell one value or colour, on a plain "
            "background"
        )
    return values


def _is_two_valued(values: Numbers) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def _has_soft_edges(values: Numbers) -> bool:
    """Whether it is black and white but for the greys that brushes and resizing leave."""
    if values.dtype != np.uint8 or values.ndim == 3:
        return False
    areas = np.bincount(values.ravel(), minlength=256)
    greys = areas[1:-1]
    return bool(np.count_nonzero(greys) > _SOFT_LEVELS and 2 * areas[[0, -1]].min() > greys.sum())


def _thresholded(values: Numbers) -> Numbers:
    light = values.max(axis=2) if values.ndim == 3 else values
    low, high = float(light.min()), float(light.max())
    share = (light - low) / max(high - low, _VIVID)
    inside: Numbers = share > 0.5
    if 2 * np.count_nonzero(np.abs(share - 0.5) < 0.2) > np.count_nonzero(inside):
        raise InputError("the marks are blurred or damaged by JPEG; save them as PNG or TIFF")
    return inside


def _foreground(two_valued: Numbers) -> Numbers:
    """The higher value, unless it is what surrounds the other, as in black cells on white."""
    high: Numbers = two_valued > two_valued.min()
    if _rim(high).mean() > 0.5 and pieces(high, 8).max() <= pieces(~high, 4).max():
        return ~high
    return high


def _rim(values: Numbers) -> Numbers:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
