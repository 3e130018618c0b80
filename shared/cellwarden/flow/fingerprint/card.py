"""What a model's card holds of its fingerprints."""

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.flow.framing import Framing

Extent = tuple[float, float, float, float]
"""Left, right, bottom and top."""


class Pool(Strict):
    """The held-out particles of all controls that have one composition."""

    composition: tuple[float, ...]
    """The share of each class. Where only a purity was given, the rest is estimated."""
    counts: tuple[int, ...]
    """The recognised particles in each bin: a class, and how sure the network was of it."""
    effective: float = Field(gt=0)
    """How many independent particles they are worth, since those of one group err together."""
    groups: int = Field(ge=1)
    """How many runs or groups they came from."""
    drifts: tuple[tuple[float, ...], ...]
    """How the bins' shares move when focus, contrast or size differs as it does between runs."""


class Calibration(Strict):
    """How the network reads particles that it has not seen."""

    pools: tuple[Pool, ...]
    run_variance: tuple[float, ...]
    """Of each class's share between held-out runs, beyond sampling."""
    runs: int
    """How many runs that rests on."""


class Fingerprints(Strict):
    classes: tuple[str, ...]
    framing: Framing
    extent: Extent
    """Of the embedding."""
    points: tuple[tuple[tuple[float, float], ...], ...]
    """A sample of each class in the embedding, from which `densities.density` draws it."""
    temperature: float = Field(gt=0)
    """The logits are divided by this, which calibrates the probabilities."""
    limit: float
    """A particle further than this from every class fits none."""
    calibration: Calibration
