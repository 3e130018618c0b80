"""From a stack's axes to one plane of each channel."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images.formats import decoding
from cellwarden.images.options import ImageOptions
from cellwarden.images.stack import Stack, require_small

MOST_CHANNELS = 8
"""An axis of unstated meaning that is longer is not taken for channels."""


def labelled(stack: Stack, options: ImageOptions, *, series: bool = False) -> Stack:
    """The stack with a known meaning for every axis. Only a `series` needs no chosen frame."""
    if options.axes and stack.axes != "YX":
        stack = _relabelled(stack, options.axes)
    if stack.axes.count("Q") == 1 and bool(options.channel) != bool(options.frame):
        # Choosing a channel or a frame tells what the one unknown axis is.
        meant = "T" if options.frame else "C"
        if not set(stack.axes) & ({"T"} if options.frame else {"C", "S"}):
            stack = replace(stack, axes=stack.axes.replace("Q", meant))
    if "Q" in stack.axes or len(set(stack.axes)) < len(stack.axes):
        raise InputError(_question(stack))
    frames = length(stack, "T")
    if frames > 1 and not options.frame and not series:
        as_depth = stack.axes.replace("T", "Z").replace("S", "")
        raise InputError(
            f"the file is a time series of {frames} frames; choose one with --frame, from 1 to "
            f"{frames}" + ("" if "Z" in stack.axes else f", or project all with --axes {as_depth}")
        )
    if frames > 1 and (options.frame or 1) > frames:
        raise InputError(f"there is no frame {options.frame}; give --frame from 1 to {frames}")
    return stack


def length(stack: Stack, axis: str) -> int:
    return stack.shape[stack.axes.index(axis)] if axis in stack.axes else 1


def plane(stack: Stack, channel: int = 0, frame: int = 0) -> Numbers:
    """Rows × columns, or × colours too: the maximum over depth, with one page in memory at once."""
    if {"Y", "X", "S"} & set(stack.axes[: stack.paged]):
        stack = _in_memory(stack)
    chosen = {"C": channel, "T": frame}
    paged, inner = stack.axes[: stack.paged], stack.axes[stack.paged :]
    places = [[chosen[axis]] if axis in chosen else range(length(stack, axis)) for axis in paged]
    left = [axis for axis in inner if axis not in chosen]
    brightest = np.fmin if stack.white_is_zero else np.fmax
    result = None
    for index in product(*places):
        with decoding():
            page = stack.page(index)
        part = page[tuple(chosen.get(axis, slice(None)) for axis in inner)]
        part = part.transpose([left.index(axis) for axis in "ZYXS" if axis in left])
        if stack.palette is not None:
            part = stack.palette[part.view(np.uint8) if part.dtype == bool else part]
        part = brightest.reduce(part) if "Z" in left else part
        result = part if result is None else brightest(result, part)
    assert result is not None
    return result


def _in_memory(stack: Stack) -> Stack:
    """For a file whose pages cut across the image, as when channels were saved as columns."""
    outer = stack.shape[: stack.paged]
    with decoding():
        first = stack.page((0,) * stack.paged)
        require_small(length(stack, "Y"), length(stack, "X"), first.nbytes * math.prod(outer))
        whole = np.stack([stack.page(index) for index in np.ndindex(outer)]).reshape(stack.shape)
    return replace(stack, paged=0, page=lambda _: whole)


def _relabelled(stack: Stack, given: str) -> Stack:
    """Y and X may be left out, and so may the colours of an RGB image."""
    letters = given.strip().upper()
    if stack.axes == "YXS" and letters.endswith("YX"):
        return stack  # A plain colour image, in a folder of stacks.
    for kept in ("", "S", "YXS", "YX"):
        places = [index for index, axis in enumerate(stack.axes) if axis not in kept]
        named = dict(zip(places, letters, strict=False))
        axes = "".join(named.get(index, axis) for index, axis in enumerate(stack.axes))
        well_formed = len(set(axes)) == len(axes) and {"Y", "X"} <= set(axes) <= set("ZCTYXS")
        colours_as_columns = stack.axes.endswith("S") and axes[-1] in "YX"
        if len(places) == len(letters) and well_formed and not colours_as_columns:
            return replace(stack, axes=axes, alpha=stack.alpha and "S" in axes)
    raise InputError(
        f"--axes {given} does not fit the file's {_size(stack)}; give one letter for each of "
        f"those, from Z (depth), C (channels), T (time), Y and X, such as {_example(stack)}"
    )


def _question(stack: Stack) -> str:
    if stack.axes.count("Q") == 1 and _example(stack) == stack.axes.replace("Q", "Z"):
        planes = length(stack, "Q")
        return (
            f"the file does not say what its {planes} planes are; give --axes "
            f"{_example(stack).replace('S', '')} to project a z-stack, or take one plane with "
            f"--frame or --channel, from 1 to {planes}"
        )
    return (
        f"the file does not say what the axes of its {_size(stack)} are; give --axes with a letter "
        f"for each, from Z (depth), C (channels), T (time), Y and X, such as {_example(stack)}"
    )


def _example(stack: Stack) -> str:
    if stack.axes.endswith("QYX") and stack.shape[-1] <= MOST_CHANNELS < min(stack.shape[-3:-1]):
        stack = replace(stack, axes=stack.axes[:-3] + "YXC")
    unused = iter([axis for axis in "ZCT" if axis not in stack.axes])
    return "".join(next(unused, "Q") if axis == "Q" else axis for axis in stack.axes)


def _size(stack: Stack) -> str:
    return " × ".join(map(str, stack.shape)) + " values"
