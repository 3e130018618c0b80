"""What a model is shown of a spheroid, and how an analysis keeps that for a later training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.spheroids.paper import frames
from cellwarden.spheroids.viability import features


@dataclass(frozen=True)
class Look:
    features: Numbers
    jpeg: Numbers
    """The whole picture, for the paper's network."""


def look(grey: Numbers, mask: Numbers) -> Look:
    """`grey` is the whole picture at any scale of greys, and `mask` marks one spheroid in it."""
    described = features.describe(grey, mask).astype(np.float32)
    return Look(described, frames.packed(frames.frame(grey)))


@dataclass(frozen=True)
class Kept:
    names: Sequence[str]
    looks: Sequence[Look]
    treatments: int

    @classmethod
    def of(cls, arrays: Mapping[str, Numbers]) -> Kept:
        jpegs = np.split(arrays["taught_frames"], arrays["taught_ends"])
        looks = [Look(*pair) for pair in zip(arrays["taught_features"], jpegs, strict=False)]
        return cls(arrays["taught_names"].tolist(), looks, int(arrays["taught_treatments"]))


def keep(names: Sequence[str], looks: Sequence[Look], treatments: int = 1) -> dict[str, Numbers]:
    """For each picture that has a spheroid, its name and the look of its largest.

    `treatments` is how many different solutions the pictures' drops were given.
    """
    return {
        "taught_names": np.array(names, str),
        "taught_features": np.array([own.features for own in looks], np.float32),
        "taught_frames": np.concatenate([np.empty(0, np.uint8), *(own.jpeg for own in looks)]),
        "taught_ends": np.cumsum([len(own.jpeg) for own in looks], dtype=np.int64),
        "taught_treatments": np.array(treatments),
    }
