"""What a screen's lids show."""

from cellwarden.assay import Strict
from cellwarden.dose.results import Effects


class LeftOut(Strict):
    lid: int
    drop: str
    reason: str


class Findings(Effects):
    """Responses are in percent of their own lid's vehicle controls."""

    screen: str
    response: str
    lids: tuple[int, ...]
    missing_lids: tuple[int, ...] = ()
    drops: int
    """How many were used."""
    left_out: tuple[LeftOut, ...] = ()
