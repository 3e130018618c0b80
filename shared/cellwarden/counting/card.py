"""The card of a counting model, which is the shipped one fine-tuned on a lab's own cells."""

from __future__ import annotations

from statistics import fmean

from pydantic import Field

from cellwarden.assay import Strict, Summary
from cellwarden.learning.card import Card


class Tuning(Strict):
    """Everything that `cellwarden train counting` accepts."""

    steps: int | None = Field(
        default=None,
        ge=1,
        le=100_000,
        description="How long to train. If left out, about three minutes' worth on two cores.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same model.")


class Trial(Strict):
    """The counts of one image that was kept out of training."""

    name: str
    marked: int
    shipped: int
    tuned: int


class CountingCard(Card):
    settings: Tuning
    held_out: tuple[Trial, ...] = Field(min_length=1)
    validation: str
    """How the images were held out, in words."""
    independently_validated: bool

    @property
    def count_error(self) -> float:
        """The mean over the held-out images, as a fraction."""
        return fmean(abs(t.tuned - t.marked) / max(t.marked, 1) for t in self.held_out)

    @property
    def shipped_count_error(self) -> float:
        return fmean(abs(t.shipped - t.marked) / max(t.marked, 1) for t in self.held_out)

    def summary(self) -> Summary:
        headline = f"{self.count_error:.1%} count error"
        return Summary(headline, {"validation": self.validation}, [], [])
