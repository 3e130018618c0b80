"""What a user may set in the paper's studies. The defaults are the paper's."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict

Part = Literal["svm", "centroids", "classes", "augmentation", "crop"]

EPOCHS = 12
NETWORK_REPEATS = 10
SVM_REPEATS = 300


class Study(Strict):
    """Everything that `cellwarden study relaxometry` accepts."""

    only: list[Part] = Field(
        default=[],
        description="Run just this study; may be repeated. svm: its accuracy and boundaries. "
        "centroids: what augmentation does to them. The others train networks, against the number "
        "of classes, the augmentation's settings, and the crop.",
    )
    repeats: int = Field(
        default=NETWORK_REPEATS, ge=1, le=1000, description="Splits for each network's setting."
    )
    svm_repeats: int = Field(
        default=SVM_REPEATS, ge=1, le=10_000, description="Splits for each of the SVM's settings."
    )
    epochs: int = Field(default=EPOCHS, ge=1, le=1000, description="For each network.")
    classes: int | None = Field(
        default=None,
        ge=2,
        description="Use only this many classes, those with most samples. All if left out.",
    )
    network: Literal["auto", "lines", "mscs"] = Field(
        default="auto",
        description="Which of the paper's networks. auto: mscs if a class has two cell peaks.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same splits.")
