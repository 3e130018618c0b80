"""What a count reports. Shares are fractions, and every interval is 95%."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Result, Strict

Flag = Literal["saturated", "out of focus", "too dense", "missing", "unreadable"]
"""Why a count cannot be trusted, or why there is none."""
Status = Literal["ok", "empty", "low", "high", "not counted"]
"""Low and high spots are outliers among the chip's own, whatever the target."""


class Spot(Strict):
    row: int
    """From 1 at the top."""
    column: int
    """From 1 at the left."""
    count: int | None
    count_interval: tuple[int, int] | None
    status: Status
    flags: tuple[Flag, ...] = ()
    on_target: bool | None = None
    file: str | None = Field(default=None, exclude_if=lambda file: file is None)

    @property
    def name(self) -> str:
        return spot_name(self.row, self.column)

    @property
    def remarks(self) -> tuple[str, ...]:
        """Whatever is odd about it."""
        status = [self.status] * (self.status not in ("ok", "not counted"))
        return (*status, *["off target"] * (self.on_target is False), *self.flags)


def spot_name(row: int, column: int) -> str:
    return f"r{row:02}c{column:02}"


class Trend(Strict):
    """How the count changes from row to row, or from column to column."""

    means: tuple[float | None, ...]
    """Of each row or column, without its empty spots."""
    change: float | None
    """From the first to the last along a straight line, as a share of the mean."""
    change_interval: tuple[float, float] | None
    found: bool
    """Whether the change is both beyond chance and large enough to matter."""
    odd: tuple[int, ...]
    """The rows or columns that stand apart from that line."""


class Chip(Strict):
    rows: int
    """As the chip lies in the image."""
    columns: int
    mean: float
    """Over all counted spots, the empty ones included, as is `cv`."""
    cv: float | None
    ordinary_cv: float | None
    """Without the empty and outlying spots."""
    poisson_cv: float | None
    """What chance alone gives at this mean, however well the cells were mixed."""
    row_trend: Trend
    column_trend: Trend


class Check(Strict):
    """The counts against the lab's target."""

    verdict: Literal["pass", "fail", "unsure"]
    """Unsure: nothing that was counted fails, but some counts cannot be trusted."""
    reasons: tuple[str, ...]
    target: float
    mean_range: tuple[float, float]
    spot_range: tuple[int, int]
    max_cv: float


class Count(Result):
    """The cells of one image, or of one chip."""

    count: int
    count_interval: tuple[int, int]
    diameter_px: float | None
    """The median cell's; None without cells."""
    diameter_um: float | None
    um_per_px: float | None
    flags: tuple[Flag, ...]
    """On a chip, those of any spot."""
    model: str
    """`shipped`, or the start of the SHA-256 of a fine-tuned model's ONNX file."""
    simulated_model: bool
    """Whether that model was fine-tuned on simulated images only."""
    notes: tuple[str, ...] = ()
    """How the image was read, such as which channel."""
    check: Check | None = None
    chip: Chip | None = Field(default=None, exclude_if=lambda chip: chip is None)
    spots: tuple[Spot, ...] = Field(default=(), exclude_if=lambda spots: not spots)
    """Row by row."""
