"""What a user may tell the image reader."""

from pydantic import Field

from cellwarden.assay import Strict


class ImageOptions(Strict):
    """What some files leave unsaid. The reader names the option whenever it needs one."""

    channel: str | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        max_length=200,
        description="The channel that shows the cells: its number from 1, its name, or red, green, "
        "blue or grey. Needed only where several are lit.",
    )
    axes: str | None = Field(
        default=None,
        max_length=16,
        description="What a stack's axes are, slowest first: Z depth, C channels, T time, as in "
        "ZYX or TCYX. Needed only where the file does not say, or is wrong.",
    )
    frame: int | None = Field(
        default=None, ge=1, description="Which image of a time series or a multi-page file, from 1."
    )
    um_per_px: float | None = Field(
        default=None, gt=0, description="The width of a pixel in µm, in place of the file's own."
    )
