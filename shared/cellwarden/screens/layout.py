"""Which drop gets which treatment: at random, but balanced over lids and over each lid's face."""

import random
from collections import Counter
from collections.abc import Sequence

from cellwarden.screens.geometry import Place


def deal(
    treatments: Sequence[int], replicates: int, lids: int, spread: int, rng: random.Random
) -> list[list[int]]:
    """Each lid's treatments, a drop each. Every treatment lies on `spread` of the lids."""
    hands: list[list[int]] = [[] for _ in range(lids)]
    each, more = divmod(replicates, spread)
    for treatment in rng.sample(treatments, len(treatments)):
        emptiest = sorted(hands, key=lambda hand: (len(hand), rng.random()))
        for rank, hand in enumerate(emptiest[:spread]):
            hand += [treatment] * (each + (rank < more))
    return hands


def scatter(
    treatments: Sequence[int], places: Sequence[Place], rng: random.Random
) -> dict[Place, int]:
    """A place for each drop.

    Outer drops dry and cool first. So the places are ranked from the middle outwards, and each
    treatment has one drop, at random, in each of as many equal stretches of that ranking.
    """
    middle = [sum(side) / len(places) for side in zip(*places, strict=True)]

    def outwards(place: Place) -> tuple[float, float]:
        return round(sum((a - b) ** 2 for a, b in zip(place, middle, strict=True)), 6), rng.random()

    ranked = [
        ((index + rng.random()) / count, treatment)
        for treatment, count in Counter(treatments).items()
        for index in range(count)
    ]
    in_order = (treatment for _, treatment in sorted(ranked))
    return dict(zip(sorted(places, key=outwards), in_order, strict=True))


def winding(place: Place) -> tuple[int, int]:
    """A sorting key for a path along each row in turn, there and back."""
    row, column = place
    return row, column if row % 2 else -column
