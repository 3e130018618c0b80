"""What is found in one picture, on one lid, or in one table of features."""

from typing import Literal

from cellwarden.assay import Result, Strict
from cellwarden.screens.lid import Fate
from cellwarden.screens.plan import Dose, Role
from cellwarden.screens.readings import LidReadings
from cellwarden.screens.results import Findings
from cellwarden.spheroids.shapes import Flag, Shape
from cellwarden.spheroids.viability.judgement import Doubt, Judgement


class Judged(Strict):
    """The fields of a `Judgement`, which are null without a model."""

    label: str | None = None
    probabilities: dict[str, float] | None = None
    viability_percent: float | None = None
    viability_interval_percent: tuple[float, float] | None = None
    doubt: Doubt | None = None

    @property
    def judgement(self) -> Judgement | None:
        if self.label is None:
            return None
        return Judgement(**{name: getattr(self, name) for name in Judged.model_fields})


def with_judgement[JudgedT: Judged](thing: JudgedT, judgement: Judgement | None) -> JudgedT:
    if judgement is None:
        return thing
    return thing.model_copy(update={name: getattr(judgement, name) for name in Judged.model_fields})


class Spheroid(Judged, Shape):
    drop: str | None = None
    """Its drop's name, on a lid."""


class Listed(Judged):
    """A spheroid that is known only from a table."""

    name: str
    area_px: float | None
    dose: float | None


class Drop(Strict):
    name: str
    row: int
    column: int
    role: Role
    treatment: str
    doses: tuple[Dose, ...]
    fate: Fate
    picture: str | None
    """Its file, if that could be read."""
    flags: tuple[Flag, ...]


class Lid(Strict):
    rows: int
    columns: int
    drops: tuple[Drop, ...]
    """Row by row."""
    readings: LidReadings


class Spheroids(Judged, Result):
    """A picture's label and flags are those of its largest spheroid."""

    kind: Literal["picture", "lid", "table"]
    spheroids: tuple[Spheroid, ...] | tuple[Listed, ...]
    """The largest first, but a table's in its own order."""
    flags: tuple[Flag, ...] = ()
    um_per_px: float | None = None
    lid: Lid | None = None
    findings: Findings | None = None
    """The lid's curves, Z′ and synergy."""

    @property
    def pictured(self) -> list[Spheroid]:
        return [each for each in self.spheroids if isinstance(each, Spheroid)]

    def by_drop(self) -> dict[str | None, list[Spheroid]]:
        """Each drop's, the largest first."""
        found: dict[str | None, list[Spheroid]] = {}
        for spheroid in self.pictured:
            found.setdefault(spheroid.drop, []).append(spheroid)
        return found
