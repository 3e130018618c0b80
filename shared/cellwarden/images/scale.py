"""A pixel's size, from the ways in which files state it."""

import math
from typing import Any

UM_PER_INCH = 25_400
_UM_PER_UNIT = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | dict.fromkeys(
    ("µm", "μm", "um", "micron", "microns", "micrometer", "\\u00b5m", "\\u03bcm"), 1.0
)
_UM_PER_TIFF_UNIT = {2: UM_PER_INCH, 3: 1e4, 4: 1e3, 5: 1.0}
_FINEST_PRINT_DPI = 1201


def from_lengths(width: Any, height: Any, unit: str) -> tuple[float, float] | None:
    """From a calibration that a microscope's software wrote, if it makes sense."""
    try:
        x, y = (float(side) * _UM_PER_UNIT[unit.lower()] for side in (width, height))
    except KeyError, TypeError, ValueError:
        return None
    return (x, y) if all(0 < side < math.inf for side in (x, y)) else None


def from_resolution(across: Any, down: Any, tiff_unit: Any) -> tuple[float, float] | None:
    """From pixels per unit. Most programs put a screen's or a printer's there, which is no size."""
    try:
        x, y = (_UM_PER_TIFF_UNIT[tiff_unit] / float(density) for density in (across, down))
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    return from_lengths(x, y, "µm") if x < UM_PER_INCH / _FINEST_PRINT_DPI else None
