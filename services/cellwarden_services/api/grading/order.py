"""The order in which a grader meets tiles. It depends on no grade, so it gives none away."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

Place = tuple[str, str]
"""An image's id and a tile's name."""


def in_order(
    images: Sequence[str],
    names_of: Callable[[str], Sequence[str]],
    seen: Sequence[Place],
    done: Collection[Place],
) -> Iterator[Place]:
    """First what others have `seen`, in their order, since agreement needs shared tiles.

    Then new ones, each from the image that has given the fewest. Chance plays no part, so graders
    who work at the same time get the same ones. `done` is what this grader has had.
    """
    known = set(images)
    yield from (place for place in dict.fromkeys(seen) if place[0] in known and place not in done)
    taken = {*seen, *done}
    counts = Counter(image for image, _ in taken)
    turns = [(counts[image], _lot(image), image) for image in images]
    heapq.heapify(turns)
    left: dict[str, list[str]] = {}
    while turns:
        count, lot, image = heapq.heappop(turns)
        if image not in left:
            fresh = [name for name in names_of(image) if (image, name) not in taken]
            left[image] = sorted(fresh, key=lambda name: _lot(image + name))
        if left[image]:
            yield image, left[image].pop()
            heapq.heappush(turns, (count + 1, lot, image))


def _lot(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
