"""Decodes a plain image in one call, where reading its header in full would cost far more."""

import re
import struct

import imagecodecs
import numpy as np

from cellwarden.arrays import Numbers

MAX_PIXELS = 25_000_000
"""In an image that is read in colour: a large camera's frame."""
_ORIENTATION = re.compile(rb"\x01\x12\x00\x03|\x12\x01\x03\x00")
"""How that entry starts in EXIF, in either byte order."""
_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC, _SAMPLES = 256, 257, 258, 259, 262, 277
_USUAL = {274: 1, 284: 1, 339: 1, 32997: 1}
"""Upright, with a pixel's colours together, unsigned, and flat."""
_LOSSLESS = (1, 5, 32773)
"""Not deflate, since libtiff would skip the checksum that shows damage."""


def plain_pixels(content: bytes) -> Numbers | None:
    """Rows × columns, or that × 2 to 4 samples of which the second or fourth is alpha.

    None for a file that is unusual, large or damaged, which the full reader must judge.
    """
    try:
        if content.startswith(b"\x89PNG"):
            return _png(content)
        if content.startswith(b"\xff\xd8\xff"):
            return _jpeg(content)
        if content.startswith((b"II*\0", b"MM\0*")):
            return _tiff(content)
    except RuntimeError, ValueError, LookupError, struct.error:
        pass
    return None


def _png(content: bytes) -> Numbers | None:
    width, height = struct.unpack_from(">II", content, 16)
    head = content[: content.index(b"IDAT")]
    unusual = b"acTL" in head or b"tRNS" in head or _ORIENTATION.search(head)
    if unusual or width * height > MAX_PIXELS or not content.endswith(b"IEND\xaeB`\x82"):
        return None
    return imagecodecs.png_decode(content)


def _jpeg(content: bytes) -> Numbers | None:
    place = 2
    while content[place + 1] not in (0xC0, 0xC2):
        if content[place] != 0xFF or 0xC0 < content[place + 1] < 0xD0:
            return None
        place += 2 + int.from_bytes(content[place + 2 : place + 4])
    bits, height, width, samples = struct.unpack_from(">BHHB", content, place + 4)
    usual = bits == 8 and samples in (1, 3) and not _ORIENTATION.search(content, 0, place)
    if not usual or width * height > MAX_PIXELS or not content.endswith(b"\xff\xd9"):
        return None
    return imagecodecs.jpeg8_decode(content, outcolorspace="RGB" if samples == 3 else "GRAYSCALE")


def _tiff(content: bytes) -> Numbers | None:
    order = "<" if content[0] == ord("I") else ">"
    [start] = struct.unpack_from(f"{order}I", content, 4)
    [count] = struct.unpack_from(f"{order}H", content, start)
    end = start + 2 + 12 * count
    # ImageJ and OME may describe planes that have no page here.
    if content[end : end + 4] != bytes(4) or b"images=" in content or b"<OME" in content:
        return None
    tags = {
        code: value >> 16 if kind == 3 and order == ">" else value
        for code, kind, length, value in struct.iter_unpack(
            f"{order}HHII", content[start + 2 : end]
        )
        if length == 1
    }
    colours = tags[_PHOTOMETRIC], tags.get(_SAMPLES, 1)
    if (
        colours not in ((1, 1), (2, 3))
        or tags.get(_COMPRESSION, 1) not in _LOSSLESS
        or (colours == (1, 1) and tags.get(_BITS) not in (8, 16))
        or any(tags.get(code, value) != value for code, value in _USUAL.items())
        or tags[_WIDTH] * tags[_HEIGHT] > MAX_PIXELS
    ):
        return None
    pixels = imagecodecs.tiff_decode(content)
    whole = pixels.shape[:2] == (tags[_HEIGHT], tags[_WIDTH])
    return pixels if whole and pixels.dtype in (np.uint8, np.uint16) else None
