"""What a user may tell the analysis and the simulator."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.images.options import ImageOptions


class Options(ImageOptions):
    """Everything that `cellwarden spheroids` accepts."""


class Simulation(Strict):
    """Everything that `cellwarden simulate spheroids` accepts."""

    seed: int = Field(default=0, ge=0, description="The same seed gives the same files.")
    line: Literal["mIMCD3", "HCT116", "HEK293T", "HEp2"] = Field(
        default="mIMCD3", description="The first two form one ball, the others linked small ones."
    )
    bright: bool = Field(default=False, description="Make the spheroids brighter than the ground.")
    viability_percent: float | None = Field(
        default=None,
        ge=0,
        le=100,
        description="Of a single spheroid. If left out, they take turns at 90, 50 and 20.",
    )
    lid: Literal["potency", "synergy"] | None = Field(
        default=None,
        description="Write whole lids, with two drugs' dose series or with their combinations.",
    )
    ec50: float = Field(default=2, ge=1e-3, le=1e3, description="Of a lid's drug A, in µM.")
    synergy: float = Field(
        default=0.5,
        ge=-1,
        le=1,
        description="On a lid of combinations, the share of the cells that Bliss independence "
        "would spare and that die as well, at high doses of both. Negative for antagonism.",
    )
