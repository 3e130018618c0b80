"""PNG. Pillow keeps a palette's indices, and imagecodecs keeps 16-bit colours."""

import io
import logging
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images.formats.header import content, described
from cellwarden.images.stack import CUT_SHORT, Stack

_END_OF_IMAGE = b"IEND\xaeB`\x82"
_DEPTH_AT, _COLOUR_TYPE_AT = 24, 25
_SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}

# libpng remarks on harmless things, such as colour profiles.
logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)


def open_png(file: BinaryIO) -> Stack:
    data = content(file)
    header = PngImageFile(io.BytesIO(data))
    samples = _SAMPLES[data[_COLOUR_TYPE_AT]]
    facts = described(header, samples * max(data[_DEPTH_AT] // 8, 1))
    if data.rfind(_END_OF_IMAGE) < 0:
        raise InputError(CUT_SHORT)
    if header.is_animated:
        raise InputError("the PNG is an animation; save one frame, or all as a TIFF")
    shape = header.height, header.width
    if header.mode == "P":
        header.apply_transparency()
        colours = np.resize(np.array(header.getpalette("RGBA"), np.uint8), (256, 4))
        return Stack("YX", shape, lambda _: np.asarray(header), palette=colours, **facts)

    def decode(_: tuple[int, ...]) -> Numbers:
        # The decoder adds alpha where a file names one colour as transparent.
        pixels = imagecodecs.png_decode(data).reshape(*shape, -1)
        return pixels[..., 0] if samples == 1 else pixels[..., :samples]

    if samples == 1:
        return Stack("YX", shape, decode, **facts)
    return Stack("YXS", (*shape, samples), decode, alpha=samples != 3, **facts)
