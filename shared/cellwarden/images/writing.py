"""Writes label images, and simulated images that say what they are."""

from fractions import Fraction
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base as Tag

from cellwarden.arrays import Numbers
from cellwarden.images.stack import SIMULATOR

_CENTIMETRE = 3
_AFTER_JFIF = 20


def write_labels(path: Path, labels: Numbers) -> None:
    """A TIFF of 16 bits, or of 32 past 65,535 cells; a path in .png takes only the former."""
    few = labels.max(initial=0) < 2**16
    pixels = labels.astype(np.uint16 if few else np.int32, copy=False)
    if path.suffix.casefold() != ".png":
        # Fiji's own reader takes deflated strips, but no tiles and no 32-bit predictor.
        tifffile.imwrite(path, pixels, compression="zlib", compressionargs={"level": 1})
    elif few:
        path.write_bytes(imagecodecs.png_encode(pixels))
    else:
        raise ValueError("a PNG holds at most 65,535 labels")


def write_simulated(path: Path, pixels: Numbers, *, um_per_px: float, quality: int = 90) -> None:
    """Grey or RGB, in the format that the path's ending names; `quality` is a JPEG's."""
    per_cm = Fraction(1e4 / um_per_px).limit_denominator(1000)
    suffix = path.suffix.casefold()
    if suffix in (".tif", ".tiff"):
        tifffile.imwrite(
            path,
            pixels,
            compression="zlib",
            software=SIMULATOR,
            resolution=(per_cm.as_integer_ratio(),) * 2,
            resolutionunit=_CENTIMETRE,
        )
        return
    exif = Image.Exif()
    exif[Tag.XResolution] = exif[Tag.YResolution] = per_cm
    exif[Tag.ResolutionUnit], exif[Tag.Software] = _CENTIMETRE, SIMULATOR
    if suffix == ".png":
        Image.fromarray(pixels).save(path, exif=exif)
        return
    # Pillow would copy a chip into four bytes a pixel, so its EXIF is spliced in.
    jpeg, tags = imagecodecs.jpeg8_encode(np.ascontiguousarray(pixels), quality), exif.tobytes()
    segment = b"\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags
    path.write_bytes(b"".join((jpeg[:_AFTER_JFIF], segment, jpeg[_AFTER_JFIF:])))
