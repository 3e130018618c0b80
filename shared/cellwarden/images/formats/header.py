"""What PNG and JPEG files share: a header that Pillow reads, with EXIF in it."""

from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag

from cellwarden.errors import InputError
from cellwarden.images import scale
from cellwarden.images.stack import MAX_PAGE_BYTES, SIMULATOR, require_small

_INCH = 2

# Pillow warns of anything as large as a chip; `described` has a limit of its own.
Image.MAX_IMAGE_PIXELS = None


def described(header: Image.Image, bytes_per_pixel: int) -> dict[str, Any]:
    """The fields of a `Stack` that the header gives, unless the image is too large."""
    require_small(header.height, header.width, header.height * header.width * bytes_per_pixel)
    try:
        # A PNG's own method would decode the whole image to look for more.
        exif = dict(Image.Image.getexif(header))
    except SyntaxError, ValueError, OSError:
        exif = {}
    resolution = exif.get(Tag.XResolution), exif.get(Tag.YResolution)
    across_dpi, down_dpi = header.info.get("dpi", (0, 0))
    return {
        "pixel_um": scale.from_resolution(*resolution, exif.get(Tag.ResolutionUnit, _INCH))
        or scale.from_resolution(across_dpi, down_dpi, _INCH),
        "orientation": exif.get(Tag.Orientation, 1),
        "simulated": exif.get(Tag.Software) == SIMULATOR,
    }


def content(file: BinaryIO) -> bytes:
    if file.seek(0, 2) > MAX_PAGE_BYTES:
        raise InputError(
            f"the file is too large: it is past the limit of {MAX_PAGE_BYTES >> 30} GB"
        )
    file.seek(0)
    return file.read()
