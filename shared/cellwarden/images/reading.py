"""From any image file to one upright plane."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images import projection
from cellwarden.images.ceiling import ceiling_of
from cellwarden.images.channels import cell_plane
from cellwarden.images.formats import opened
from cellwarden.images.options import ImageOptions
from cellwarden.images.orientation import upright
from cellwarden.images.stack import Stack


@dataclass(frozen=True)
class Picture:
    pixels: Numbers
    """Rows × columns, upright, finite and contiguous, in the file's own values and type.

    `read_series` keeps RGB as a third axis.
    """
    um_per_px: float | None = None
    ceiling: float | None = None
    """Where the sensor clips, if that is known."""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What the reader chose or changed, in sentences for the user."""
    orientation: int = 1
    """The EXIF orientation that has been applied."""


def read_image(path: Path | str, options: ImageOptions | None = None) -> Picture:
    """The plane that shows the cells, or an `InputError` that names the cause and the remedy."""
    options = options or ImageOptions()
    with opened(Path(path)) as stored:
        stack = projection.labelled(stored, options)
        pixels, chosen = cell_plane(stack, options.channel, (options.frame or 1) - 1)
    return finished(pixels, chosen, stack, options)


def finished(
    pixels: Numbers, chosen: tuple[str, ...], stack: Stack, options: ImageOptions
) -> Picture:
    """From a plane as it is stored, and the notes on how it was chosen."""
    notes = list(chosen)
    if (depth := projection.length(stack, "Z")) > 1:
        notes.insert(0, f"The {depth} planes of the z-stack were projected by their maximum.")
    pixels = _as_intensities(
        np.require(upright(pixels, stack.orientation), None, ("C", "W")), stack
    )
    if pixels.dtype.kind == "f" and (missing := _fill_gaps(pixels)):
        notes.append(f"{missing:,} pixels held no finite number and were filled in.")
    um_per_px = options.um_per_px
    if stack.pixel_um and not um_per_px:
        width, height = stack.pixel_um
        um_per_px = float(f"{math.sqrt(width) * math.sqrt(height):.7g}")
        if not math.isclose(width, height, rel_tol=0.01):
            notes.append(
                f"The pixels are not square ({width:.3g} × {height:.3g} µm): "
                "areas are right, but shapes are stretched."
            )
    ceiling = ceiling_of(pixels, stack.bits if stack.palette is None else None)
    return Picture(pixels, um_per_px, ceiling, stack.simulated, tuple(notes), stack.orientation)


def _as_intensities(pixels: Numbers, stack: Stack) -> Numbers:
    """Brighter is higher, in a type that OpenCV takes."""
    if pixels.dtype == bool:
        return np.where(pixels != stack.white_is_zero, np.uint8(255), np.uint8(0))
    if pixels.dtype == np.float16:
        pixels = pixels.astype(np.float32)
    if not stack.white_is_zero:
        return pixels
    if pixels.dtype.kind == "u":
        white = max(2 ** min(stack.bits or 64, 8 * pixels.itemsize) - 1, int(pixels.max()))
        return np.subtract(white, pixels, out=pixels)
    return np.negative(pixels) if pixels.dtype.kind == "f" else np.invert(pixels)


def _fill_gaps(pixels: Numbers) -> int:
    """Give the background's value to the NaNs that stitching and registration leave."""
    finite = np.isfinite(pixels)
    if finite.all():
        return 0
    known = pixels[finite]
    if not known.size:
        raise InputError("no pixel holds a finite number; export the image again")
    top, middle = known.max(), np.median(known, overwrite_input=True)
    np.nan_to_num(pixels, copy=False, nan=middle, neginf=middle, posinf=top)
    return pixels.size - known.size
