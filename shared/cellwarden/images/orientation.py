"""The eight orientations of EXIF and TIFF."""

from cellwarden.arrays import Numbers

_STEPS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}
"""Whether to transpose, then to reverse the rows, and to reverse the columns."""
_NONE = (False, False, False)


def upright(stored: Numbers, orientation: int) -> Numbers:
    """A view of the pixels as they are meant to be shown."""
    transpose, rows, columns = _STEPS.get(orientation, _NONE)
    turned = stored.swapaxes(0, 1) if transpose else stored
    return turned[:: -1 if rows else 1, :: -1 if columns else 1]


def upright_points(stored: Numbers, orientation: int, upright_shape: tuple[int, ...]) -> Numbers:
    """Where `upright` takes points, given as N × 2 of x and y."""
    transpose, rows, columns = _STEPS.get(orientation, _NONE)
    points = (stored[:, ::-1] if transpose else stored).copy()
    for axis, reverse in enumerate((columns, rows)):
        if reverse:
            points[:, axis] = upright_shape[1 - axis] - 1 - points[:, axis]
    return points
