"""What a TIFF's tags, and OME's and ImageJ's notes in them, say of its pixels."""

from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage

from cellwarden.arrays import Numbers
from cellwarden.images import scale
from cellwarden.images.stack import SIMULATOR

_SMOOTH_STEP = 32


def described(tiff: TiffFile, page: TiffPage) -> dict[str, Any]:
    """The fields of a `Stack` that do not depend on the file's layout."""
    ome, channel_names = _ome(tiff, page)
    bits = ome.get("SignificantBits", "")
    return {
        "palette": _palette(tiff, page),
        "alpha": has_alpha(page),
        # ImageJ marks an inverted look this way, and leaves the intensities as they are.
        "white_is_zero": page.photometric == PHOTOMETRIC.MINISWHITE and not tiff.is_imagej,
        "channel_names": channel_names,
        "pixel_um": _pixel_um(tiff, page, ome),
        "bits": int(bits) if bits.isdecimal() else page.bitspersample,
        "orientation": page.tags.valueof("Orientation", 1),
        "simulated": page.software == SIMULATOR,
    }


def has_alpha(page: TiffPage) -> bool:
    colours = 3 if page.photometric == PHOTOMETRIC.RGB else 1
    extra = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (colours == 3)
    return page.samplesperpixel == colours + 1 and any(extra)


def _ome(tiff: TiffFile, page: TiffPage) -> tuple[dict[str, str], tuple[str, ...]]:
    """The attributes and channels' names of the page's image, which an overview may precede."""
    try:
        images = ElementTree.fromstring(tiff.ome_metadata or "").findall(".//{*}Pixels")
    except ElementTree.ParseError:
        images = []
    if not images:
        return {}, ()
    size = str(page.imagewidth), str(page.imagelength)
    pixels = next((p for p in images if (p.get("SizeX"), p.get("SizeY")) == size), images[0])
    return pixels.attrib, tuple(each.get("Name", "") for each in pixels.findall("{*}Channel"))


def _pixel_um(tiff: TiffFile, page: TiffPage, ome: dict[str, str]) -> tuple[float, float] | None:
    if width := ome.get("PhysicalSizeX"):
        unit = ome.get("PhysicalSizeXUnit", "µm")
        return scale.from_lengths(width, ome.get("PhysicalSizeY", width), unit)
    try:
        across, down = page.resolution
        unit = str((tiff.imagej_metadata or {}).get("unit"))
        # ImageJ also passes on a printer's resolution in centimetres.
        calibrated = None if unit == "cm" else scale.from_lengths(1 / across, 1 / down, unit)
    except ZeroDivisionError, TypeError, ValueError:
        return None
    tiff_unit = RESUNIT.CENTIMETER if unit == "cm" else page.resolutionunit
    return calibrated or scale.from_resolution(across, down, tiff_unit)


def _palette(tiff: TiffFile, page: TiffPage) -> Numbers | None:
    # Past 8 bits it is a camera's look-up table, whose colours would lose the depth.
    if page.photometric != PHOTOMETRIC.PALETTE or page.colormap is None or page.bitspersample > 8:
        return None
    # The standard asks for 16-bit entries, and some programs write 8-bit ones.
    colours: Numbers = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
    # ImageJ stores intensities under a look-up table, which unlike a palette changes smoothly.
    if tiff.is_imagej and np.abs(np.diff(colours.astype(int), axis=0)).max() <= _SMOOTH_STEP:
        return None
    return colours.astype(np.uint8)
