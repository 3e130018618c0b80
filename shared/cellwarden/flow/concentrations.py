"""Counts over the imaged volume, with their intervals."""

import math

from scipy.special import gammaincinv

from cellwarden.flow.fingerprint.shares import Shares
from cellwarden.flow.result import Concentration


def of_count(count: int, volume_ml: float) -> Concentration:
    """With Garwood's exact interval for a Poisson count."""
    low, high = gammaincinv(count, 0.025) if count else 0, gammaincinv(count + 1, 0.975)
    return Concentration(per_ml=count / volume_ml, interval=(low / volume_ml, high / volume_ml))


def of_classes(shares: Shares, recognised: int, volume_ml: float) -> dict[str, Concentration]:
    """A share's error and the count's are independent, so they add in quadrature."""
    whole = of_count(recognised, volume_ml)
    found = {}
    for name, share in shares.fractions.items():
        down, up = (
            math.hypot((end - share) * whole.per_ml, (counted - whole.per_ml) * share)
            for end, counted in zip(shares.intervals[name], whole.interval, strict=True)
        )
        per_ml = share * whole.per_ml
        found[name] = Concentration(per_ml=per_ml, interval=(max(per_ml - down, 0), per_ml + up))
    return found
