"""What a user may tell the readers, the fit and the simulator."""

from typing import Literal

from pydantic import Field

from cellwarden.assay import Strict

TimeUnit = Literal["s", "ms", "us"]
Experiment = Literal["cpmg", "ir"]


class ReadOptions(Strict):
    """What some files leave unsaid. What a file does state always wins."""

    time_unit: TimeUnit | None = Field(
        default=None, description="The unit of the times, for files that do not state it."
    )
    experiment: Experiment | None = Field(
        default=None,
        description="Whether a bare curve is a decay (cpmg) or a recovery (ir), "
        "for files that do not state it. Told from its shape if left out.",
    )


class Options(ReadOptions):
    """Everything that `cellwarden fit` accepts."""

    alpha: float | None = Field(
        default=None, gt=0, description="The map's smoothing. Chosen from the data if left out."
    )
    inversion_factor: float | None = Field(
        default=None,
        ge=0.5,
        le=2,
        description="2 for a perfect inversion, 1 for saturation. Fitted if left out.",
    )
    chain: Literal["default", "paper"] = Field(
        default="default",
        description="How the data are prepared for the map. "
        "paper: 256 bins, normalise, PCA denoise, invert in T1.",
    )
    sample: Literal["auto", "cells", "other"] = Field(
        default="auto",
        description="Whether to name cell and medium peaks. auto: only where a map shows both.",
    )


class Simulation(Strict):
    """Everything that `cellwarden simulate relaxometry` accepts."""

    seed: int = Field(default=0, ge=0, description="The same seed gives the same files.")
    snr: float = Field(
        default=100, gt=0, description="The largest signal over the noise of one averaged echo."
    )
    cell_peaks: int = Field(
        default=1, ge=0, le=2, description="0 for medium alone, 2 for differentiated MSCs."
    )
    samples_per_echo: int = Field(
        default=40, ge=1, le=128, description="40 gives the scanner's raw 51 MB; 1 gives 1.3 MB."
    )
