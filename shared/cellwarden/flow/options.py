"""What a user may tell the analysis, the training, the simulator and the study."""

from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from cellwarden.assay import Strict
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.learning.card import SEED

Range = tuple[float, float]
USUAL_CELLS_UM: Range = (7, 25)
_WITH_A_MODEL = "If left out, the model's own, or else"


class Options(ReadOptions):
    """Everything that `cellwarden flow` accepts."""

    min_um: float | None = Field(
        default=None,
        ge=0,
        le=10_000,
        description=f"A smaller particle is debris. {_WITH_A_MODEL} {USUAL_CELLS_UM[0]}.",
    )
    max_um: float | None = Field(
        default=None,
        gt=0,
        le=10_000,
        description=f"A larger particle is an aggregate. {_WITH_A_MODEL} {USUAL_CELLS_UM[1]}.",
    )

    @field_validator("max_um")
    @classmethod
    def _is_the_larger(cls, max_um: float | None, given: ValidationInfo) -> float | None:
        if max_um and max_um <= (given.data.get("min_um") or 0):
            raise PydanticCustomError("range", "it must be larger than --min-um")
        return max_um


class Settings(Strict):
    """What a user may set when training."""

    effort: float = Field(
        default=1, gt=0, le=100, description="How long to train; 1 takes a few minutes."
    )
    seed: int = SEED


class Simulation(Strict):
    """Everything that `cellwarden simulate flow` accepts."""

    seed: int = Field(default=0, ge=0, description="The same seed gives the same files.")
    particles: int = Field(default=2000, ge=1, le=5_000_000, description="In each run.")
    mix: str | None = Field(
        default=None,
        max_length=250,
        description="The cells' shares, as in 'live 70%, dead 20%, apoptotic 10%'. "
        "If left out, those of a healthy culture.",
    )
    debris_percent: float | None = Field(
        default=None, ge=0, le=100, description="Of all particles. About 20 if left out."
    )
    foreign: str | None = Field(
        default=None,
        max_length=250,
        description="What should not be there, as in 'bead 5%': bead, fibre, yeast, droplet or "
        "other line.",
    )
