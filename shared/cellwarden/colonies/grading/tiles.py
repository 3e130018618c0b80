"""What the grader is told of an image's tiles. Every analysis keeps it, for a later training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Ints, Numbers
from cellwarden.colonies.grading.patches import SIDE_PX

FEATURES = ("nucleoli", "crack_fraction", "differentiating_fraction")
_PLACES, _FEATURES, _PATCHES = "tile_places", "tile_features", "tile_patches"


def name_of(row: int, column: int) -> str:
    return f"r{row}c{column}"


def places_in(arrays: Mapping[str, Numbers]) -> list[tuple[int, int]]:
    """Each tile's row and column, without unpacking its pixels."""
    return list(map(tuple, arrays[_PLACES].tolist())) if _PLACES in arrays else []


@dataclass(frozen=True)
class Tiles:
    places: Numbers
    """Tiles × row and column."""
    features: Numbers
    """Tiles × `FEATURES`."""
    patches: Numbers
    """Each tile's `patch`."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Ints | slice) -> Tiles:
        return Tiles(self.places[rows], self.features[rows], self.patches[rows])

    def arrays(self) -> dict[str, Numbers]:
        return {
            _PLACES: np.asarray(self.places, np.int32).reshape(-1, 2),
            _FEATURES: np.asarray(self.features, np.float32).reshape(-1, len(FEATURES)),
            _PATCHES: np.asarray(self.patches, np.uint8).reshape(-1, SIDE_PX, SIDE_PX),
        }

    @classmethod
    def of(cls, arrays: Mapping[str, Numbers]) -> Tiles:
        """From an analysis's arrays. One that gave confluence alone has no tiles."""
        if _PLACES not in arrays:
            arrays = cls(*[np.empty(0)] * 3).arrays()
        return cls(arrays[_PLACES], arrays[_FEATURES], arrays[_PATCHES])

    @classmethod
    def joined(cls, parts: Sequence[Tiles]) -> Tiles:
        columns = zip(*((part.places, part.features, part.patches) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))
