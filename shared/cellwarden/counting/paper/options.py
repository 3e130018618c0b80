"""What a user may set in the paper's study."""

from pydantic import Field

from cellwarden.assay import Strict


class Study(Strict):
    """Everything that `cellwarden study counting` accepts. The defaults suit two cores."""

    steps: int = Field(
        default=600,
        ge=1,
        le=1_000_000,
        description="For the longest training; the others get 40% and 67% of it. The paper's "
        "150000 need a GPU.",
    )
    tiles_per_step: int = Field(default=4, ge=1, le=64, description="The size of a batch.")
    width: int = Field(
        default=8, ge=1, le=64, description="Channels in the first level of the paper's U-Net."
    )
    test_images: int = Field(
        default=150, ge=1, le=2000, description="Test on at most this many held-out images."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same split.")
