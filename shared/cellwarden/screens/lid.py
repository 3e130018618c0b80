"""`lid.json`: which lid of which plan a folder of pictures shows, and what became of each drop."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from cellwarden.assay import Strict
from cellwarden.screens.plan import Plan
from cellwarden.screens.storing import read_json, write_json

LID_FILE = "lid.json"
Fate = Literal["dosed", "in doubt", "missing", "not dosed"]
"""In doubt: it may have had all, some or none of its dose. Missing: it was not on the lid."""


class DropRecord(Strict):
    name: str
    fate: Fate
    picture: str | None = Field(None, pattern=r"^\w[\w .\-]*$")
    """The name of a file beside `lid.json`."""
    note: str = ""
    """Why its fate is not "dosed", or why it has no picture."""


class LidRecord(Strict):
    format_version: Literal[1] = 1
    plan: Plan
    lid: int
    """Its number in the plan, from 1."""
    drops: tuple[DropRecord, ...]
    """One that is in the plan but not here counts as not dosed. Markers need no record."""
    um_per_px: PositiveFloat | None = None
    simulated: bool = False
    warnings: tuple[str, ...] = ()
    """Of the printer's run, such as a lid that was out too long."""

    @model_validator(mode="after")
    def _matches_its_plan(self) -> Self:
        unrecorded = {drop.name for drop in self.plan.lid(self.lid).drops}
        for drop in self.drops:
            if drop.name not in unrecorded:
                raise ValueError(f"drop {drop.name} is listed twice, or is not on lid {self.lid}")
            unrecorded.remove(drop.name)
        return self

    @classmethod
    def read(cls, folder: Path) -> Self:
        return read_json(folder / LID_FILE, cls, "a lid's record")

    def write(self, folder: Path) -> Path:
        return write_json(folder / LID_FILE, self)
