"""An opened file of any format, whose pixels are decoded only on request."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError

MAX_PIXELS = 400_000_000
"""In one plane; a stitched chip has 140 million."""
MAX_PAGE_BYTES = 2 * 2**30
MAX_STACK_BYTES = 16 * 2**30
MAX_PAGES = 20_000
SIMULATOR = "Cellwarden simulator"
"""The Software tag of a simulated image."""
CUT_SHORT = "the file is truncated: it ends before the image does, so copy or export it again"


@dataclass(frozen=True)
class Jpeg:
    """What a colour JPEG gives more cheaply than all its colours."""

    luma: Callable[[], Numbers]
    thumbnail: Callable[[int], Numbers]
    """RGB at 1/2, 1/4 or 1/8 of the size."""


@dataclass(frozen=True)
class Stack:
    axes: str
    """Y rows, X columns, S colours, C channels, Z depth, T time, and Q where the file is silent."""
    shape: tuple[int, ...]
    page: Callable[[tuple[int, ...]], Numbers]
    """The stored values at an index into the first `paged` axes."""
    paged: int = 0
    palette: Numbers | None = None
    """The colour of each stored value, as values × 3, or × 4 with alpha."""
    alpha: bool = False
    """Whether the last of the colours is transparency."""
    white_is_zero: bool = False
    channel_names: tuple[str, ...] = ()
    pixel_um: tuple[float, float] | None = None
    """A pixel's width and height."""
    bits: int | None = None
    """How many bits of a value the file says are used."""
    orientation: int = 1
    simulated: bool = False
    lossy: bool = False
    jpeg: Jpeg | None = None


def require_small(height: int, width: int, page_bytes: int, pages: int = 1) -> None:
    """Refuse an image by the size that its header declares."""
    if not math.prod((height, width, pages)):
        raise InputError("the image has no pixels")
    if height * width > MAX_PIXELS:
        raise InputError(
            f"the image is too large: {width:,} × {height:,} pixels is past the limit of "
            f"{MAX_PIXELS // 10**6} million, so crop it or reduce its size"
        )
    if pages > MAX_PAGES:
        raise InputError(f"the stack is too large: it is past the limit of {MAX_PAGES:,} planes")
    for size, limit in ((page_bytes, MAX_PAGE_BYTES), (page_bytes * pages, MAX_STACK_BYTES)):
        if size > limit:
            raise InputError(
                f"the image is too large: its {size / 2**30:.3g} GB of pixels are past the limit "
                f"of {limit >> 30} GB, so crop it or save only the planes that are needed"
            )
