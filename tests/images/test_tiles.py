import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.images.tiles import tiles

sides = st.integers(1, 300)


@given(sides, sides, st.integers(1, 8), st.integers(0, 3), st.sampled_from([1, 16]))
def test_each_pixel_is_owned_once_and_seen_with_its_margin(height, width, side, margin, step):
    side, margin = 16 * side, margin * step
    owners = np.zeros((height, width), int)
    for tile in tiles((height, width), side, margin, step):
        owners[tile.own] += 1
        for own, seen, length in zip(tile.own, tile.seen, (height, width), strict=True):
            assert own.stop - own.start <= side
            assert seen.start % step == 0
            assert (seen.start, seen.stop) == (
                max(own.start - margin, 0),
                min(own.stop + margin, length),
            )
    assert (owners == 1).all()
