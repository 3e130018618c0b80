"""Splits a map into its hills, and measures each."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Ints


@dataclass(frozen=True)
class Hill:
    """The moments of part of a map, over (ln T1, ln T2)."""

    amplitude: float
    centre: Floats
    variance: Floats

    @classmethod
    def of(cls, amplitude: Floats, t1_s: Floats, t2_s: Floats) -> Hill:
        total = amplitude.sum()
        axes = [(amplitude.sum(axis=1), np.log(t1_s)), (amplitude.sum(axis=0), np.log(t2_s))]
        centre = np.array([weights @ axis / total for weights, axis in axes])
        squares = np.array([weights @ axis**2 / total for weights, axis in axes])
        return cls(float(total), centre, np.maximum(squares - centre**2, 0))


def hills(amplitude: Floats, t1_s: Floats, t2_s: Floats) -> list[Hill]:
    """Each local maximum with all that climbs to it, largest first."""
    summit = summits(amplitude)
    found = (
        Hill.of(amplitude * (summit == top), t1_s, t2_s) for top in np.unique(summit[amplitude > 0])
    )
    return sorted(found, key=lambda hill: -hill.amplitude)


def summits(amplitude: Floats) -> Ints:
    """For each point, the flat index of the maximum that steepest ascent reaches from it."""
    rows, columns = amplitude.shape
    steps = [(0, 0), *((i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)]
    padded = np.pad(amplitude, 1, constant_values=-np.inf)
    around = np.stack([padded[1 + i :, 1 + j :][:rows, :columns] for i, j in steps])
    offsets = np.array([i * columns + j for i, j in steps])
    target: Ints = np.arange(amplitude.size) + offsets[around.argmax(axis=0).ravel()]
    while not np.array_equal(further := target[target], target):
        target = further
    return target.reshape(amplitude.shape)
