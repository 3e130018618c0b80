"""TIFF in all its dialects, read a page at a time."""

import logging
import math
import struct
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPageSeries

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images.formats import tiff_tags
from cellwarden.images.stack import CUT_SHORT, Stack, require_small

_LIGHT = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_DESCRIPTION = 270


def _refuse_padding(record: logging.LogRecord) -> bool:
    """tifffile logs damage and reads on. `_require_whole` sees all of it but a short strip."""
    if record.getMessage().endswith(" padded"):
        raise ValueError("a strip or tile holds too few pixels")
    return False


logging.getLogger("tifffile").addFilter(_refuse_padding)


def open_tiff(file: BinaryIO) -> Stack:
    # An OME header may name any other file, which must not be opened.
    tiff = TiffFile(file, _multifile=False)
    _require_whole(tiff)
    images = _main_images(tiff)
    first, key = images[0], images[0].keyframe
    lossy = key.compression in _JPEG
    if key.photometric not in _LIGHT and not (lossy and key.photometric == PHOTOMETRIC.YCBCR):
        raise InputError("the TIFF's colours are neither grey nor RGB; export it as one of those")
    if first.dtype.kind not in "buif":
        raise InputError("the pixels are not real numbers; export the image's intensities")

    own = {axis: n for axis, n in zip(key.axes, key.shape, strict=True) if n > 1 or axis in "YX"}
    per_image = math.prod(first.shape) // key.size
    axes, shape = _paged_axes(first, per_image)
    if len(images) > 1:
        axes, shape = "Q" + axes, (len(images), *shape)

    def page(index: tuple[int, ...]) -> Numbers:
        image, number = divmod(int(np.ravel_multi_index(index, shape)) if index else 0, per_image)
        return _decode(tiff, images[image], number).reshape(tuple(own.values()))

    own_axes = "".join(own)
    if key.photometric not in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) and not tiff_tags.has_alpha(key):
        own_axes = own_axes.replace("S", "Q" if "C" in axes else "C")
    return Stack(
        axes + own_axes,
        (*shape, *own.values()),
        page,
        paged=len(shape),
        lossy=lossy,
        **tiff_tags.described(tiff, key),
    )


def _require_whole(tiff: TiffFile) -> None:
    """Refuse a file that is oversized, or whose pages or pixels would lie past its end."""
    handle, layout = tiff.filehandle, tiff.tiff
    if not tiff.pages:
        raise InputError(CUT_SHORT)
    require_small(tiff.pages.first.imagelength, tiff.pages.first.imagewidth, 0, len(tiff.pages))
    handle.seek(tiff.pages.next_page_offset or 0)
    link = handle.read(layout.offsetsize)
    if len(link) < layout.offsetsize or struct.unpack(layout.offsetformat, link)[0] >= handle.size:
        raise InputError(CUT_SHORT)
    # tifffile drops a tag whose value is cut off, and OME's header usually ends the file.
    handle.seek(tiff.pages.first.offset)
    [count] = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    if count > len(tiff.pages.first.tags):
        entries = handle.read(count * layout.tagsize)
        for code, _, length, place in struct.iter_unpack(layout.tagheaderformat, entries):
            end = struct.unpack(layout.offsetformat, place)[0] + length
            if code == _DESCRIPTION and length > layout.offsetsize and end > handle.size:
                raise InputError(CUT_SHORT)
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    if promised > max(len(tiff.pages), math.prod(tiff.series[0].shape) // tiff.pages.first.size):
        raise InputError(CUT_SHORT)


def _main_images(tiff: TiffFile) -> Sequence[TiffPageSeries]:
    """The file's images without thumbnails, slide labels and a pyramid's smaller levels."""

    def area(series: TiffPageSeries) -> int:
        return series.keyframe.imagelength * series.keyframe.imagewidth

    largest = max(map(area, tiff.series))
    images = [series for series in tiff.series if 2 * area(series) > largest]
    if len({(series.shape, series.dtype) for series in images}) > 1:
        raise InputError(
            f"the file holds {len(images)} images of different sizes or kinds; save each by itself"
        )
    key = images[0].keyframe
    pages = len(images) * math.prod(images[0].shape) // key.size
    require_small(key.imagelength, key.imagewidth, key.nbytes, pages)
    pieces = 1 if key.is_contiguous else math.prod(key.chunked)
    for page in (page for series in images for page in series):
        if page is None:
            raise InputError(
                "some planes of the stack are missing or in other files; export it as one file"
            )
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > tiff.filehandle.size or len(page.dataoffsets) < pieces:
            raise InputError(CUT_SHORT)
    return images


def _paged_axes(series: TiffPageSeries, pages: int) -> tuple[str, tuple[int, ...]]:
    """The leading axes that together count the pages."""
    axes, shape = "", list[int]()
    for axis, length in zip(series.axes, series.shape, strict=True):
        if length > 1 and math.prod(shape) < pages:
            axes += axis if axis in "ZCTYX" else "Q"
            shape.append(length)
    return (axes, tuple(shape)) if math.prod(shape) == pages else ("Q", (pages,))


def _decode(tiff: TiffFile, series: TiffPageSeries, number: int) -> Numbers:
    if series.is_truncated and series.dataoffset is not None:
        # ImageJ describes only the first page of a stack of over 4 GB.
        key = series.keyframe
        tiff.filehandle.seek(series.dataoffset + number * key.nbytes)
        return tiff.filehandle.read_array(tiff.byteorder + series.dtype.char, key.size)
    page: Any = series[number]
    pixels: Numbers = page.asarray()
    return pixels
