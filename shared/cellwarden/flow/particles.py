"""Images of single particles, as every reader gives them and every model takes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers


@dataclass(frozen=True)
class Particles:
    crops: Sequence[Numbers]
    """Each rows × columns, or that × RGB, in the file's own values and type."""
    diameters_um: Numbers
    """NaN without a calibration."""
    um_per_px: float | None

    def __len__(self) -> int:
        return len(self.crops)

    def __getitem__(self, rows: Numbers | slice) -> Particles:
        """By indices, a mask or a slice."""
        chosen = np.arange(len(self))[rows]
        return Particles(
            [self.crops[row] for row in chosen], self.diameters_um[chosen], self.um_per_px
        )

    @classmethod
    def joined(cls, parts: Sequence[Particles]) -> Particles:
        """One part or more, of one calibration."""
        crops = [crop for part in parts for crop in part.crops]
        return cls(crops, np.concatenate([part.diameters_um for part in parts]), parts[0].um_per_px)
