"""Chooses the channel, or the colour, that shows the cells."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images import lighting, projection
from cellwarden.images.formats import decoding
from cellwarden.images.lettering import erased
from cellwarden.images.stack import Jpeg, Stack

_COLOURS = ("red", "green", "blue")
_GREEN, _GREY = 1, 3
_COLOUR_NAMES = (*_COLOURS, "grey")
_BAND_ROWS = 256
Chosen = tuple[Numbers, tuple[str, ...]]
"""Rows × columns as they are stored, and a note on each choice that was made."""


def cell_plane(stack: Stack, wanted: str | None, frame: int) -> Chosen:
    count = projection.length(stack, "C")
    if stack.jpeg and stack.axes == "YXS":
        with decoding():
            return _from_jpeg(stack, stack.jpeg, wanted)
    if count == 1:
        return _one_colour(stack, projection.plane(stack, 0, frame), wanted)
    stack = replace(stack, page=lru_cache(maxsize=1)(stack.page))
    names = stack.channel_names if len(stack.channel_names) == count else ("",) * count

    def channel(index: int) -> Numbers:
        return _one_colour(stack, projection.plane(stack, index, frame), None)[0]

    return _one_channel(channel, names, wanted)


def _one_channel(
    channel: Callable[[int], Numbers], names: Sequence[str], wanted: str | None
) -> Chosen:
    if wanted:
        return channel(_index(wanted, names)), ()
    lit: list[int] = []
    kept = channel(0)
    for index in range(len(names)):
        plane = channel(index) if index else kept
        if lighting.is_lit(plane) and not (lit and np.array_equal(plane, kept)):
            lit.append(index)
            kept = plane
    if len(lit) > 1:
        raise InputError(
            f"{len(lit)} channels hold a signal; choose the cells' with --channel "
            + _choices(names, lit)
        )
    return kept, tuple(
        f"Channel {index + 1} was used: the others are blank or the same." for index in lit
    )


def _one_colour(stack: Stack, pixels: Numbers, wanted: str | None) -> Chosen:
    if pixels.ndim == 2:
        return pixels, ()
    if stack.alpha or (stack.palette is not None and pixels.shape[2] == 4):
        pixels = without_alpha(pixels)
    if pixels.ndim == 2:
        return pixels, ()
    if pixels.shape[2] != 3:
        names = (*_COLOURS, "alpha") if pixels.shape[2] == 4 else ("",) * pixels.shape[2]
        return _one_channel(lambda index: pixels[..., index], names, wanted)
    found = lighting.colouring(lighting.block_means(pixels), lossy=stack.lossy)
    return _in_colour(found, wanted, lambda c: _grey(pixels) if c == _GREY else pixels[..., c])


def _from_jpeg(stack: Stack, jpeg: Jpeg, wanted: str | None) -> Chosen:
    """A JPEG keeps brightness in full detail, and colour coarsely.

    So where all the light is green, brightness gives the truer green, in a third of the memory.
    """
    found = lighting.colouring(jpeg.thumbnail(lighting.block_side(stack.shape)), lossy=True)

    def plane(colour: int) -> Numbers:
        if colour == _GREY:
            return jpeg.luma()
        if colour == found.strongest == _GREEN and found.pure:
            luma = jpeg.luma()
            return cv2.convertScaleAbs(luma, luma, 1 / float(lighting.LUMA[_GREEN]))
        return stack.page(())[..., colour]

    return _in_colour(found, wanted, plane)


def _in_colour(
    found: lighting.Colouring, wanted: str | None, plane: Callable[[int], Numbers]
) -> Chosen:
    notes: tuple[str, ...] = ()
    if wanted:
        colour = _index(wanted, _COLOUR_NAMES)
    elif found.kind == "several stains":
        raise InputError(
            "several colours hold a signal; choose the cells' with --channel red, green or blue, "
            "or grey for all together"
        )
    elif found.kind == "grey":
        colour = _GREY
    else:
        colour, notes = found.strongest, (f"The {_COLOURS[found.strongest]} channel was used.",)
    if found.lettering is None:
        return plane(colour), notes
    erasure = "A white scale bar or caption was left out."
    return erased(plane(colour), found.lettering), (*notes, erasure)


def without_alpha(pixels: Numbers) -> Numbers:
    """Colours without their alpha, and black where they are transparent.

    Programs also save a fourth stain as alpha. That is never mostly opaque, and is kept.
    """
    colours, alpha = pixels[..., :-1], pixels[..., -1]
    opaque = alpha.max()
    if colours.shape[2] == 1:
        colours = colours[..., 0]
    if alpha.min() == opaque:
        return colours
    if 2 * np.count_nonzero(alpha == opaque) < np.count_nonzero(alpha):
        return pixels
    shown: Numbers = (colours.T * (alpha > opaque / 2).T).T
    return shown


def _grey(pixels: Numbers) -> Numbers:
    grey = np.empty(pixels.shape[:2], pixels.dtype)
    for top in range(0, len(pixels), _BAND_ROWS):
        band = pixels[top : top + _BAND_ROWS]
        # As a correction to green, so that equal colours give exactly their own value.
        green = band[..., 1].astype(np.result_type(band.dtype, np.float32))
        with np.errstate(invalid="ignore"):
            mixed = green + sum(lighting.LUMA[c] * (band[..., c] - green) for c in (0, 2))
        grey[top : top + _BAND_ROWS] = mixed if pixels.dtype.kind == "f" else np.rint(mixed)
    return grey


def _index(wanted: str, names: Sequence[str]) -> int:
    word = wanted.strip().casefold()
    numbers = [str(number) for number in range(1, len(names) + 1)]
    if names == _COLOUR_NAMES:
        numbers, word = numbers[:3], word.replace("gray", "grey")
    for spellings in (numbers, [name.casefold() for name in names]):
        if word and word in spellings:
            return spellings.index(word)
    raise InputError(
        f"there is no channel {wanted}; give --channel {_choices(names, range(len(names)))}"
    )


def _choices(names: Sequence[str], indices: Sequence[int]) -> str:
    if names == _COLOUR_NAMES:
        return "red, green, blue or grey"
    each = [
        f"{i + 1} ({' '.join(names[i].split())[:40]})" if names[i] else str(i + 1) for i in indices
    ]
    return f"{', '.join(each[:-1])} or {each[-1]}"
