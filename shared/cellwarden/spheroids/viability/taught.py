"""One labelled spheroid."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.learning.composition import among
from cellwarden.learning.contract import Example


@dataclass(frozen=True)
class Taught:
    name: str
    label: str
    group: str | None
    measured_percent: float
    values: Floats
    jpeg: Numbers | None = None


def measured_percent(example: Example) -> float:
    """The viability that cytometry found in a sample; NaN if none did."""
    shares = example.cytometry
    # `among` would scale a metabolic viability down to 100%.
    live = shares.get("live", among(shares, ["live"]).get("live", np.nan))
    return round(100 * live, 9)
