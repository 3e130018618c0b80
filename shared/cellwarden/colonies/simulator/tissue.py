"""Where the cells lie and what state each is in. Lengths are in µm, and points are x and y."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree, Voronoi

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.colonies.simulator.conditions import Conditions

_BEYOND_UM = 40
_COLONY_SPACING_UM = 450
# For good, moderate and poor cells: the range over which a share drifts from place to place.
_SURVIVING = np.array([(1, 1), (0.8, 0.95), (0.55, 0.7)])
_WITH_NUCLEOLI = np.array([(0.8, 1), (0.45, 0.8), (0.05, 0.35)])
_CRACKED = np.array([(0, 0.08), (0.55, 1), (0.03, 0.25)])
_DIFFERENTIATING = np.array([(0, 0.02), (0, 0.1), (0.4, 0.75)])


@dataclass(frozen=True)
class Tissue:
    """Ovals are N × 5: x, y, the long and the short diameter, and the angle in degrees."""

    centres: Floats
    alive: Numbers
    """Whether there is a cell at each centre, rather than bare dish."""
    grades: Ints
    borders: Floats
    """N × points × 2: each border between two cells."""
    cracks: Floats
    nuclei: Floats
    nucleoli: Floats
    differentiating: Floats


def grow(conditions: Conditions, layout: np.random.Generator, rng: np.random.Generator) -> Tissue:
    """`layout` places the colonies and patches, which a later day's image has in common."""
    line = conditions.line
    centres = _packed(conditions.size_um, line.spacing_um, rng)
    alive = _colonised(centres, conditions, layout)
    grades = _patches(centres, conditions, layout)

    def share(ranges: Floats) -> Floats:
        low, high = ranges[grades].T
        return np.asarray(low + (high - low) * (0.5 + 0.5 * np.tanh(_waves(centres, 160, rng))))

    # Cells spread as they differentiate, so fewer fill the same space.
    kept = ~alive | (rng.random(len(centres)) < share(_SURVIVING))
    centres, alive, grades = centres[kept], alive[kept], grades[kept]
    room_um = KDTree(centres).query(centres, 2)[0][:, 1]
    dark = alive & (rng.random(len(centres)) < share(_DIFFERENTIATING))
    plain = alive & ~dark
    marked = plain & (rng.random(len(centres)) < share(_WITH_NUCLEOLI))

    mesh = Voronoi(centres)
    pairs, corners = mesh.ridge_points, np.array(mesh.ridge_vertices)
    inner = alive[pairs].all(axis=1) & (corners >= 0).all(axis=1)
    pairs, borders = pairs[inner], mesh.vertices[corners[inner]]
    # Borders across which a smooth field changes sign join up into chains.
    side = _waves(centres, 3.5 * line.spacing_um, rng) > 0
    opens = rng.random(len(pairs)) < share(_CRACKED)[pairs].mean(axis=1)
    short = np.linalg.norm(borders[:, 0] - borders[:, 1], axis=1) < 3 * line.spacing_um
    borders = _bowed(borders, rng)
    return Tissue(
        centres,
        alive,
        grades,
        borders[short],
        borders[short & opens & (side[pairs[:, 0]] != side[pairs[:, 1]])],
        _ovals(centres[plain], np.minimum(0.9 * room_um[plain], 15), rng),
        _nucleoli(centres[marked], room_um[marked], conditions, rng),
        _ovals(centres[dark], rng.normal(line.differentiating_um, 0.7, dark.sum()), rng),
    )


def _waves(points: Floats, length_um: float, rng: np.random.Generator) -> Floats:
    """A smooth random field of unit variance."""
    count = 16
    angles = rng.uniform(0, 2 * np.pi, count)
    numbers = 2 * np.pi / length_um * rng.uniform(0.6, 1.4, count)
    phases = points @ (numbers * [np.cos(angles), np.sin(angles)]) + rng.uniform(0, 7, count)
    return np.asarray(np.cos(phases).sum(axis=1) * np.sqrt(2 / count))


def _packed(size_um: tuple[float, float], spacing_um: float, rng: np.random.Generator) -> Floats:
    """A hexagonal lattice, turned, bent and shaken until no rows are left to see."""
    reach = round((np.hypot(*size_um) / 2 + 2 * _BEYOND_UM) / spacing_um / 0.866)
    rows, columns = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    turned = (columns + rows % 2 / 2 + 0.866j * rows) * np.exp(1j * rng.uniform(0, np.pi))
    half = np.array(size_um[::-1]) / 2
    points = spacing_um * np.column_stack([turned.real, turned.imag])
    points = points[(np.abs(points) < half + _BEYOND_UM).all(axis=1)] + half
    for length, amount in ((14, 0.35), (5, 0.12)):
        bend = [_waves(points, length * spacing_um, rng) for _ in range(2)]
        points += amount * spacing_um * np.column_stack(bend)
    return np.asarray(points + spacing_um * rng.uniform(-0.15, 0.15, points.shape))


def _scattered(conditions: Conditions, spacing_um: float, rng: np.random.Generator) -> Floats:
    count = max(round(np.prod(conditions.size_um) / spacing_um**2), 2)
    return rng.random((count, 2)) * conditions.size_um[::-1]


def _colonised(centres: Floats, conditions: Conditions, rng: np.random.Generator) -> Numbers:
    founders = _scattered(conditions, _COLONY_SPACING_UM, rng)
    distance_um = KDTree(founders).query(centres)[0] * (1 + 0.12 * _waves(centres, 260, rng))
    if not 0 < conditions.confluence < 1:
        return np.full(len(centres), conditions.confluence > 0)
    seen = ((centres >= 0) & (centres < conditions.size_um[::-1])).all(axis=1)
    return np.asarray(distance_um < np.quantile(distance_um[seen], conditions.confluence))


def _patches(centres: Floats, conditions: Conditions, rng: np.random.Generator) -> Ints:
    """Patches have a fixed rank, so as the shares worsen, the same ones turn first."""
    seeds = _scattered(conditions, conditions.patch_um, rng)
    ranks = (rng.permutation(len(seeds)) + rng.random()) / len(seeds)
    grades = np.searchsorted(np.cumsum(conditions.shares)[:2] / sum(conditions.shares), ranks)
    bend = np.column_stack([_waves(centres, conditions.patch_um, rng) for _ in range(2)])
    return np.asarray(grades[KDTree(seeds).query(centres + 0.06 * conditions.patch_um * bend)[1]])


def _bowed(ends: Floats, rng: np.random.Generator) -> Floats:
    along = np.linspace(0, 1, 6)[:, None]
    chords = ends[:, 1:] - ends[:, :1]
    sag = rng.uniform(-0.4, 0.4, (len(ends), 1, 1)) * along * (1 - along)
    return np.asarray(ends[:, :1] + along * chords + sag * chords[..., ::-1] * (1, -1))


def _ovals(centres: Floats, diameters_um: Floats, rng: np.random.Generator) -> Floats:
    stretch = np.sqrt(rng.uniform(1, 1.5, len(centres)))
    angles = rng.uniform(0, 180, len(centres))
    return np.column_stack([centres, diameters_um * stretch, diameters_um / stretch, angles])


def _nucleoli(
    centres: Floats, room_um: Floats, conditions: Conditions, rng: np.random.Generator
) -> Floats:
    line, count = conditions.line, len(centres)
    diameters = rng.normal(line.nucleolus_um, 0.45, count).clip(3, 6)
    paired = (rng.random(count) < line.paired_share) & (room_um > 12)
    diameters[paired] = (0.8 * diameters[paired]).clip(3)
    angles = rng.uniform(0, 2 * np.pi, count)
    reach = np.where(paired, 0.6 * diameters + 0.7, rng.uniform(0, 0.12, count) * room_um)
    shift = reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    places = np.vstack([centres + shift, (centres - shift)[paired]])
    return _ovals(places, np.concatenate([diameters, diameters[paired]]), rng)
