"""Cracks: bright lines between cells, found by Gabor filters.

A line answers an even filter at one angle. A dead cell answers at every angle, and the rim of a
stacked region or of a colony answers the odd filter too. The filters run only on bright ridges.
"""

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors.sampling import (
    FAINTEST,
    Block,
    Candidates,
    patches,
    places,
    sampled,
)
from cellwarden.colonies.evening import blurred

FEATURES = 25
_REACH_UM, _BORDER_UM = 6, 12
_CUTS = (2.4, 3.4), (0.7, 0.52)
_CHAIN_UM = 7
_ANGLES = np.arange(8) * np.pi / 8
_WAVELENGTHS_UM = (5, 9)
_ACROSS_UM = np.array([1, 2, 3, 4.5, 7], np.float32)
_ALONG_UM = np.array([2.5, 5, 8], np.float32)


def _bank() -> Numbers:
    """Pixels × (wavelengths, even and odd, angles). Each gives 0 for a flat patch."""
    side = (2 * _REACH_UM + 1,) * 2
    filters = []
    for wavelength in _WAVELENGTHS_UM:
        for phase in (0, np.pi / 2):
            for angle in _ANGLES:
                sigma = 0.3 * wavelength
                wave = cv2.getGaborKernel(side, sigma, angle, wavelength, sigma / 3, phase)
                envelope = cv2.getGaborKernel(side, sigma, angle, 1e9, sigma / 3, 0)
                wave = wave - envelope * wave.sum() / envelope.sum()
                filters.append(2 * wave.ravel() / np.abs(wave).sum())
    return np.array(filters, np.float32).T


_BANK = _bank()


def candidates(block: Block) -> Candidates:
    half = block.half
    relief = half - blurred(half, 2.5)
    bright = (relief > np.maximum(3 * block.roughness, FAINTEST)) & (block.depth_um > 0)
    found = places(bright, _BORDER_UM)
    near = patches(blurred(half, 0.7), found, 1).reshape(-1, 9)
    found = found[(near[:, 4:5] >= np.maximum(near[:, :4], near[:, :4:-1])).sum(axis=1) >= 2]
    x, y = found.T

    answers = _BANK.T @ patches(half, found, _REACH_UM).reshape(-1, len(_BANK)).T
    even, odd = answers.reshape(2, 2, len(_ANGLES), len(found)).swapaxes(0, 1)
    doubled = np.exp(2j * _ANGLES) @ even.sum(axis=0)
    normal = np.exp(0.5j * np.angle(doubled))[:, None]
    points = 2 * found + 0.5

    def profiles(direction: Numbers, distances_um: Numbers) -> Numbers:
        """The darker side's, then the brighter side's."""
        steps = direction * 2 * np.concatenate([distances_um, -distances_um])
        both = sampled(block.smooth, points[:, :1] + steps.real, points[:, 1:] + steps.imag).T
        one, other = np.split(both, 2)
        return np.array([np.minimum(one, other), np.maximum(one, other)])

    across, along = profiles(normal, _ACROSS_UM), profiles(1j * normal, _ALONG_UM)
    peak = np.maximum(half[y, x], 0.5 * (half[y, x] + across[1, 0]))
    surround = 0.5 * (across[0, 3:].mean(axis=0) + across[1, 2:].min(axis=0))
    height = np.maximum(peak - surround, relief[y, x])
    features = np.vstack(
        [
            (even.max(axis=1) / height).clip(-1, 2),
            (even.min(axis=1) / height).clip(-1, 2),
            (np.abs(odd).max(axis=1) / height).clip(0, 2),
            ((peak - np.concatenate([*across, *along])) / height).clip(-1, 2),
            np.log(height),
            np.log(np.minimum(height / block.roughness[y, x], 80)),
            block.depth_um[y, x],
        ]
    )
    # Half the width of a bar that is as high as the line, and holds as much light.
    radius_px = 1 + (1 - (peak - across[:, :3]) / height).clip(0, 1).sum(axis=(0, 1))
    return Candidates(points, features.T, peak - height, peak, radius_px)


def outlined(block: Block, found: Candidates) -> Numbers:
    """True near an accepted ridge, wherever the image is over about half its height."""
    x, y = (found.points // 2).astype(np.intp).T
    weights, levels = np.zeros((2, *block.half.shape), np.float32)
    weights[y, x] = 1
    # A line is a chain of ridge points; a few alone are a granule.
    chained = cv2.boxFilter(weights, -1, (_CHAIN_UM,) * 2, normalize=False)[y, x] > _CHAIN_UM / 2
    weights[y, x] = chained
    # Blur widens a thin line, so it is cut higher up.
    shares = np.interp(found.radius_px, *_CUTS)
    levels[y, x] = chained * (found.surround + shares * (found.peak - found.surround))
    weights, levels = blurred(weights, 1.6), blurred(levels, 1.6)
    size = block.colony.shape[::-1]
    near = cv2.resize(weights, size) > 0.035
    return np.asarray(near & (block.smooth > cv2.resize(levels / (weights + 1e-9), size)))
