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
from cellwarden.images.stack import Stack

_COLOURS = ("red", "green", "blue")
_GREEN, _GREY = 1, 3
_COLOUR_NAMES = (*_COLOURS, "grey")


def cell_plane(stack: Stack, wanted: str | None, frame: int) -> tuple[Numbers, tuple[str, ...]]:
    """Rows × columns as they are stored, and a note on each choice that was made."""
    count = projection.length(stack, "C")
    if stack.luma and stack.axes == "YXS":
        return _from_jpeg(stack, wanted)
    if count == 1:
        return _one_colour(stack, projection.plane(stack, 0, frame), wanted)
    stack = replace(stack, page=lru_cache(maxsize=1)(stack.page))
    names = stack.channel_names if len(stack.channel_names) == count else ("",) * count

    def channel(index: int) -> Numbers:
        return _one_colour(stack, projection.plane(stack, index, frame), None)[0]

    return _one_channel(channel, names, wanted)


def _one_channel(
    channel: Callable[[int], Numbers], names: Sequence[str], wanted: str | None
) -> tuple[Numbers, tuple[str, ...]]:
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
        f"Channel {index + 1} was used: no other differs from it and is lit." for index in lit
    )


def _one_colour(
    stack: Stack, pixels: Numbers, wanted: str | None
) -> tuple[Numbers, tuple[str, ...]]:
    if pixels.ndim == 2:
        return pixels, ()
    if stack.alpha or (stack.palette is not None and pixels.shape[2] == 4):
        pixels = over_black(pixels)
    if pixels.shape[2] == 1:
        return pixels[..., 0], ()
    if pixels.shape[2] != 3:
        names = (*_COLOURS, *[""] * pixels.shape[2])[: pixels.shape[2]]
        return _one_channel(lambda index: pixels[..., index], names, wanted)
    if wanted:
        colour, notes = _index(wanted, _COLOUR_NAMES), ()
    else:
        colour, notes = _colour(lighting.colouring(lighting.block_means(pixels)))
    return _grey(pixels) if colour == _GREY else pixels[..., colour], notes


def _from_jpeg(stack: Stack, wanted: str | None) -> tuple[Numbers, tuple[str, ...]]:
    """A JPEG keeps brightness in full detail, and colour coarsely.

    So where all the light is green, brightness gives the truer green, in a third of the memory.
    """
    assert stack.luma
    assert stack.thumbnail
    with decoding():
        found = lighting.colouring(stack.thumbnail(lighting.block_side(stack.shape)))
    colour, notes = (_index(wanted, _COLOUR_NAMES), ()) if wanted else _colour(found)
    with decoding():
        if colour == _GREY:
            return stack.luma(), notes
        if colour == found.strongest == _GREEN and found.pure:
            luma = stack.luma()
            return cv2.convertScaleAbs(luma, luma, 1 / float(lighting.LUMA[_GREEN])), notes
        return stack.page(())[..., colour], notes


def over_black(pixels: Numbers) -> Numbers:
    """Colours without their alpha, and black where they are transparent.

    Programs also save a fourth stain as alpha. That is never mostly opaque, and is kept.
    """
    colours, alpha = pixels[..., :-1], pixels[..., -1]
    opaque = alpha.max()
    if alpha.min() == opaque:
        return colours
    if 2 * np.count_nonzero(alpha == opaque) < np.count_nonzero(alpha):
        return pixels
    shown: Numbers = colours * (alpha > opaque / 2)[..., None]
    return shown


def _colour(found: lighting.Colouring) -> tuple[int, tuple[str, ...]]:
    if found.kind == "several stains":
        lit = ", ".join(_COLOURS[colour] for colour in found.lit)
        raise InputError(
            f"several colours hold a signal; choose the cells' with --channel {lit}, "
            "or grey for all together"
        )
    if found.kind == "grey":
        return _GREY, ()
    return found.strongest, (f"The {_COLOURS[found.strongest]} channel was used.",)


def _grey(pixels: Numbers) -> Numbers:
    grey = np.empty(pixels.shape[:2], pixels.dtype)
    for top in range(0, len(pixels), 256):
        band = pixels[top : top + 256]
        # As a correction to green, so that equal colours give exactly their own value.
        green = band[..., 1].astype(np.result_type(band.dtype, np.float32))
        with np.errstate(invalid="ignore"):
            mixed = green + sum(lighting.LUMA[c] * (band[..., c] - green) for c in (0, 2))
        grey[top : top + 256] = mixed if pixels.dtype.kind == "f" else np.rint(mixed)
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
