"""What a user may say about a table of doses and responses."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict

Scale = Literal["viability", "inhibition", "signal"]


class Options(Strict):
    dose: list[str] | None = Field(
        None, description="The column of doses, by heading or number. Twice for combinations."
    )
    response: list[str] | None = Field(
        None, description="The column of responses. Repeat it for several."
    )
    by: list[str] | None = Field(
        None, description="A column with a curve for each of its values; none pools all rows."
    )
    unit: str | None = Field(None, description="The doses' unit, to which others are converted.")
    log_doses: Literal["10", "2", "e"] | None = Field(
        None, description="The base, if the doses are given as logarithms."
    )
    scale: Scale | None = Field(
        None,
        description="Viability or inhibition, in percent or as fractions, or a signal that is "
        "divided by its controls. Found from the table if left out.",
    )
    start: float | None = Field(None, description="Hold the response without drug at this value.")
    end: float | None = Field(None, description="Hold the response at an endless dose at this.")
