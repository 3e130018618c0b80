"""What a user may set in the paper's study."""

from cellwarden.assay import Strict
from cellwarden.learning.card import SEED


class Study(Strict):
    """Everything that `cellwarden study colonies` accepts."""

    seed: int = SEED
