"""What a user may set in the paper's study. The defaults are the paper's."""

from pydantic import Field

from cellwarden.assay import Strict
from cellwarden.learning.card import SEED

EPOCHS = 50
FOLDS = 5


class Study(Strict):
    """Everything that `cellwarden study spheroids` accepts."""

    epochs: int = Field(default=EPOCHS, ge=1, le=1000, description="For the paper's network.")
    folds: int = Field(
        default=FOLDS,
        ge=1,
        le=FOLDS,
        description="On how many of the five folds to train the paper's network.",
    )
    seed: int = SEED
