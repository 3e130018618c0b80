"""The card of a counting model, which is the shipped one fine-tuned on a lab's own cells."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from cellwarden.assay import Cell, Strict, Summary, Training
from cellwarden.images.options import ImageOptions
from cellwarden.learning.card import SEED, Card, Measure, Score


class Tuning(Strict):
    """What a user may set when training."""

    steps: int | None = Field(
        default=None,
        ge=1,
        le=100_000,
        description="How long to train. If left out, about three minutes on two cores.",
    )
    seed: int = SEED


class Trial(Strict):
    """The counts of one image that was kept out of training."""

    name: str
    marked: int
    shipped: int
    tuned: int


class CountScore(Score):
    count_error: float
    """The mean of |count − marked| / marked over the held-out images, as a fraction."""
    shipped_count_error: float
    """The same, for the model that Cellwarden comes with."""
    held_out: tuple[Trial, ...] = Field(min_length=1)


class CountingCard(Card):
    settings: Tuning
    score: CountScore
    marked_cells: int

    @property
    def learned(self) -> str:
        return f"{self.marked_cells:,} marked cells"

    def measures(self) -> Sequence[Measure]:
        score, count = self.score, len(self.score.held_out)
        images = f"the mean of {count} held-out images" if count > 1 else "on one held-out image"
        return (
            Measure("Count error", f"{score.count_error:.1%}", images),
            Measure("The shipped model's", f"{score.shipped_count_error:.1%}", "in the same test"),
        )

    def summary(self) -> Summary:
        score = self.score
        headline = (
            f"{score.count_error:.1%} count error "
            f"(the shipped model: {score.shipped_count_error:.1%})"
        )
        facts = {
            "images": str(len(self.samples)),
            "marked cells": f"{self.marked_cells:,}",
            "validation": score.validation,
        }
        rows = [[t.name, *map(str, (t.marked, t.tuned, t.shipped))] for t in score.held_out]
        columns = ["Held-out image", "Marked", "This model", "The shipped model"]
        return Summary(self.qualified(headline), facts, columns, rows)

    def record(self) -> dict[str, Cell]:
        errors = self.score.model_dump(include={"count_error", "shipped_count_error"})
        return {"marked_cells": self.marked_cells, **errors}

    def tables(self) -> Mapping[str, list[dict[str, Cell]]]:
        return {"held-out": [trial.model_dump() for trial in self.score.held_out]}


TRAINING = Training(
    data="A folder that holds images/ beside masks/ or dots/.",
    options=ImageOptions,
    settings=Tuning,
    card=CountingCard,
    classifies=False,
    from_labels=False,
    shipped=True,
)
