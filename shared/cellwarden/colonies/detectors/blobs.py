"""Dark blobs of 6 to 13 pixels, and their size, roundness and contrast.

At 0.5 µm a pixel those are nucleoli, and at 1 µm the nuclei of differentiating cells.
"""

import cv2
import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors.sampling import FAINTEST, Block, Candidates, at, places, sampled
from cellwarden.colonies.evening import blurred

FEATURES = 28
_RAYS, _RADII = 12, 11
_OFFSETS = np.arange(_RADII)[:, None] * np.exp(2j * np.pi * np.arange(_RAYS) / _RAYS)
_ACROSS, _DOWN = (part.ravel().astype(np.float32) for part in (_OFFSETS.real, _OFFSETS.imag))
_BORDER_PX = 16


def dark_blobs(block: Block, zoom: int) -> Candidates:
    """`zoom` is 1 for nucleoli and 2 for nuclei."""
    image = block.smooth if zoom == 1 else block.half
    # Beside a crack everything would look dark, so what is bright is cut off.
    ceiling = cv2.resize(block.level + 6 * block.roughness, image.shape[::-1])
    image = np.minimum(image, ceiling)
    inner = blurred(image, 1.5 if zoom == 1 else 2.4)
    response = blurred(inner, 3) - inner
    peaks = response >= cv2.dilate(response, np.ones((3, 3), np.uint8))
    found = places(peaks & (response > FAINTEST), _BORDER_PX)
    points, strength = (found + 0.5) * zoom - 0.5, response[found[:, 1], found[:, 0]]
    roughness, depth_um = at(block.roughness, points), at(block.depth_um, points)
    kept = (strength > 0.9 * roughness) & (depth_um > 0)
    found, strength, roughness = found[kept], strength[kept], roughness[kept]

    centres = (found + _vertex(response, found)).astype(np.float32)
    points = (centres + 0.5) * zoom - 0.5
    rays = sampled(image, centres[:, :1] + _ACROSS, centres[:, 1:] + _DOWN)
    # With the blobs on the last axis, every reduction below runs along whole rows.
    rays = np.ascontiguousarray(rays.T).reshape(_RADII, _RAYS, len(centres))
    core, crests = rays[:3].mean(axis=(0, 1)), np.sort(rays[4:].max(axis=0), axis=0)
    near, ring = rays[4:7].mean(axis=0), np.sort(rays[7:].mean(axis=0), axis=0)
    surround = ring[_RAYS // 2 : _RAYS // 2 + 2].mean(axis=0)
    depth = np.maximum(surround - core, strength)
    rays = ((rays - core) / depth).clip(-1, 2)
    # Each ray's radius at half the depth, to a fraction of a pixel.
    radii = np.minimum.accumulate((1.5 - 2 * rays).clip(0, 1), axis=0).sum(axis=0)
    widths = radii[: _RAYS // 2] + radii[_RAYS // 2 :]
    features = np.vstack(
        [
            rays[[0, 2, 3, 4, 5, 6, 8, 10]].mean(axis=1),
            rays[[2, 4, 6]].std(axis=1),
            ((crests[[0, 2, -2]] - core) / depth).clip(-1, 3),
            np.sort(radii, axis=0)[[1, _RAYS // 2, -2]],
            widths.min(axis=0),
            widths.min(axis=0) / (widths.max(axis=0) + 0.1),
            strength / depth,
            np.log(depth),
            np.log(np.minimum(depth / roughness, 60)),
            np.log(np.minimum(strength / roughness, 15)),
            np.log(np.clip((np.median(near, axis=0) - core) / roughness, 1, 60)),
            np.arcsinh((at(block.level, points) - core) / roughness / 3),
            np.arcsinh((at(block.level, points) - surround) / roughness / 3),
            at(block.inside, points),
            depth_um[kept],
        ]
    )
    radius_px = zoom * np.median(radii, axis=0)
    # A blob that the edge cuts merges with its mirror image, and must count on this side.
    steps = np.eye(2)
    inward = [at(block.inside, points + step) - at(block.inside, points - step) for step in steps]
    return Candidates(points + 3 * np.column_stack(inward), features.T, surround, core, radius_px)


def _vertex(response: Numbers, found: Numbers) -> Numbers:
    """How far the parabola through each peak and its neighbours has its top from the peak."""
    x, y = found.T
    before = np.column_stack([response[y, x - 1], response[y - 1, x]])
    after = np.column_stack([response[y, x + 1], response[y + 1, x]])
    return np.asarray((after - before) / (4 * response[y, x, None] - 2 * (before + after) + 1e-9))
