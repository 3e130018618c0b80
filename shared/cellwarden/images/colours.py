"""From an image file's bytes to upright pictures that keep their colours."""

from collections.abc import Iterator
from dataclasses import replace

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images import projection
from cellwarden.images.channels import cell_plane, without_alpha
from cellwarden.images.formats import opened
from cellwarden.images.options import ImageOptions
from cellwarden.images.quick import MAX_PIXELS, plain_pixels
from cellwarden.images.reading import Picture, finished
from cellwarden.images.stack import Stack


def read_series(content: bytes, options: ImageOptions) -> Iterator[Picture]:
    """The file's one picture, or each of a time series unless `options` chooses one."""
    with opened(content) as stack:
        many = stack.axes.rstrip("S") == "QYX" and stack.shape[0] > projection.MOST_CHANNELS
        if many and not options.channel:
            stack = replace(stack, axes=stack.axes.replace("Q", "T"))
        stack = projection.labelled(stack, options, series=True)
        height, width, count = (projection.length(stack, axis) for axis in "YXT")
        if height * width > MAX_PIXELS:
            raise InputError(
                f"the image is too large: {width:,} × {height:,} pixels is past the limit of "
                f"{MAX_PIXELS // 10**6} million"
            )
        for frame in [options.frame - 1] if options.frame and count > 1 else range(count):
            yield finished(*_shown(stack, options.channel, frame), stack, options)


def read_pixels(content: bytes, options: ImageOptions) -> Iterator[Numbers]:
    """The pixels of `read_series`, some ten times as fast for a small plain image."""
    pixels = plain_pixels(content)
    if pixels is not None and pixels.ndim == 3 and pixels.shape[2] != 3:
        pixels = without_alpha(pixels)
    if pixels is not None and (pixels.ndim == 2 or (pixels.shape[2] == 3 and not options.channel)):
        yield pixels
    else:
        yield from (picture.pixels for picture in read_series(content, options))


def _shown(stack: Stack, channel: str | None, frame: int) -> tuple[Numbers, tuple[str, ...]]:
    if not channel and projection.length(stack, "C") == 1:
        pixels = projection.plane(stack, 0, frame)
        if stack.alpha or (stack.palette is not None and pixels.shape[2] == 4):
            pixels = without_alpha(pixels)
        if pixels.ndim == 2 or pixels.shape[2] == 3:
            return pixels, ()
    return cell_plane(stack, channel, frame)
