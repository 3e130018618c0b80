"""What is found in responses to doses. Every interval is of 95%."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict

Interval = tuple[float, float]
Reach = Literal[
    "reached", "not reached", "below the lowest dose", "no clear effect", "too few doses"
]


class Curve(Strict):
    """response = start + (end − start) / (1 + (ec50 / dose)^hill)"""

    name: str = ""
    """Its drug and its group."""
    drug: str = ""
    group: dict[str, str] = Field(default_factory=dict)
    unit: str = ""
    """Of the doses."""
    response: str = "response"
    ec50: float | None = None
    """Null unless `reach` is "reached", as are the other parameters."""
    ec50_interval: Interval | None = None
    reach: Reach
    hill: float | None = None
    hill_interval: Interval | None = None
    start: float | None = None
    start_interval: Interval | None = None
    end: float | None = None
    end_interval: Interval | None = None
    lowest_dose: float | None = None
    """Above 0."""
    highest_dose: float | None = None
    points: int
    residual_sum_of_squares: float | None = None
    r_squared: float | None = None
    warnings: tuple[str, ...] = ()
    measured: tuple[tuple[float, float], ...] = ()
    """Each dose and its response."""
    fitted: tuple[tuple[float, float], ...] = ()
    """The line to draw, which stays among the doses."""


class Score(Strict):
    """Effect beyond what a reference model expects, in percentage points. Above 0 is synergy."""

    score: float
    """The mean over all combinations."""
    interval: Interval | None
    verdict: Literal["synergistic", "antagonistic", "no clear interaction"]
    excess: tuple[tuple[float | None, ...], ...]
    """A row for each of the first drug's doses; null where a combination was not measured."""


class Synergy(Strict):
    name: str = ""
    drugs: tuple[str, str] = ("first drug", "second drug")
    group: dict[str, str] = Field(default_factory=dict)
    units: tuple[str, str] = ("", "")
    first_doses: tuple[float, ...]
    second_doses: tuple[float, ...]
    inhibition_percent: tuple[tuple[float | None, ...], ...]
    bliss: Score | None
    hsa: Score | None
    loewe: Score | None
    """Null where the drugs were not given alone at enough doses."""
    warnings: tuple[str, ...] = ()

    @property
    def scores(self) -> dict[str, Score]:
        named = {"Bliss": self.bliss, "HSA": self.hsa, "Loewe": self.loewe}
        return {name: score for name, score in named.items() if score}


class ZPrime(Strict):
    """How well a plate's controls are told apart."""

    name: str = ""
    group: dict[str, str] = Field(default_factory=dict)
    z_prime: float
    interval: Interval
    quality: Literal["excellent", "marginal", "unusable"]
    """From 0.5, from 0, and below."""
    negatives: int
    positives: int


class Effects(Strict):
    curves: tuple[Curve, ...] = ()
    synergies: tuple[Synergy, ...] = ()
    z_primes: tuple[ZPrime, ...] = ()
    warnings: tuple[str, ...] = ()
    """Those that are of no single curve or pair."""
