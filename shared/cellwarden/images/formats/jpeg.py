"""JPEG. imagecodecs decodes straight into an array, and prints nothing."""

import io
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.images.formats.header import content, described
from cellwarden.images.stack import CUT_SHORT, Jpeg, Stack

_END_OF_IMAGE = b"\xff\xd9"


def open_jpeg(file: BinaryIO) -> Stack:
    try:
        header = JpegImageFile(file)
    except SyntaxError as error:
        if "-bit layers" not in str(error):
            raise
        raise InputError("the JPEG has more than 8 bits; export it as a TIFF") from error
    scan_start = file.tell()
    facts = described(header, len(header.getbands()))
    data = content(file)
    # A decoder fills what is missing with grey. An embedded thumbnail ends before the scan starts.
    if data.find(_END_OF_IMAGE, scan_start) < 0:
        raise InputError(CUT_SHORT)
    shape = header.height, header.width

    def luma() -> Numbers:
        return imagecodecs.jpeg8_decode(data, outcolorspace="GRAYSCALE")

    def thumbnail(factor: int) -> Numbers:
        image = JpegImageFile(io.BytesIO(data))
        image.draft(None, (max(header.width // factor, 1), max(header.height // factor, 1)))
        return np.asarray(image.convert("RGB"))

    def colours(_: tuple[int, ...]) -> Numbers:
        if header.mode == "CMYK":
            return thumbnail(1)
        return imagecodecs.jpeg8_decode(data, outcolorspace="RGB")

    if header.mode == "L":
        return Stack("YX", shape, lambda _: luma(), lossy=True, **facts)
    jpeg = Jpeg(luma, thumbnail) if header.mode == "RGB" else None
    return Stack("YXS", (*shape, 3), colours, lossy=True, jpeg=jpeg, **facts)
