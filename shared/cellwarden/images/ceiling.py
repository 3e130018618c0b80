"""The value at which an image's sensor clips."""

import numpy as np

from cellwarden.arrays import Numbers

_SENSOR_BITS = (8, 10, 12, 14)
_OFFSET = 2**15
_FEWEST_CLIPPED = 16


def ceiling_of(pixels: Numbers, stated_bits: int | None) -> float | None:
    """None where neither the file nor its values tell: a dim image fits any bit depth."""
    low, top = pixels.min().item(), pixels.max().item()
    if pixels.dtype.kind != "f":
        kind = np.iinfo(pixels.dtype)
        offset = kind.min if low < -_OFFSET // 2 else _OFFSET if low >= _OFFSET else 0
        if stated_bits and 1 < stated_bits < kind.bits and top - offset < 2**stated_bits:
            return offset + 2.0**stated_bits - 1
        if kind.bits == 8 or top == kind.max:
            return float(kind.max)
        # A camera's bits may also be the high ones of the sixteen.
        full = any(top in (offset + 2**n - 1, 2**16 - 2 ** (16 - n)) for n in _SENSOR_BITS)
        # One pixel may have such a value by chance.
        if full and np.count_nonzero(pixels == top) > 1:
            return float(top)
    if _piles_up(pixels, low, top):
        return float(top)
    if pixels.dtype == np.uint16 and top - offset >= 2 ** _SENSOR_BITS[-1]:
        return float(kind.max)
    return None


def _piles_up(pixels: Numbers, low: float, top: float) -> bool:
    """Whether more pixels have the top value than approach it, as in a rescaled clipped image."""
    clipped = np.count_nonzero(pixels == top)
    if clipped < _FEWEST_CLIPPED:
        return False
    return bool(0 < np.count_nonzero(pixels > 0.98 * top + 0.02 * low) - clipped < clipped)
