"""What a user may say about reading a run."""

from typing import Literal

from pydantic import Field

from cellwarden.images.options import ImageOptions


class ReadOptions(ImageOptions):
    volume_ml: float | None = Field(
        default=None,
        gt=0,
        description="The volume that was imaged, in ml, in place of the instrument's own.",
    )
    diameter: Literal["esd", "abd"] = Field(
        default="esd",
        description="Which of a FlowCam's diameters to use: esd, the mean width over all "
        "directions, or abd, that of a disc with the particle's area.",
    )
    images: Literal["auto", "particles", "frames"] = Field(
        default="auto",
        description="Whether each image shows one particle, or is a whole frame from which "
        "particles are cut.",
    )
    pool: bool = Field(
        default=False,
        description="Take all images under a folder or in a zip as one run. Otherwise each "
        "subfolder is a run.",
    )
    partial: bool = Field(
        default=False,
        description="Read what there is of a run that is unfinished, was edited or has damaged "
        "images.",
    )
