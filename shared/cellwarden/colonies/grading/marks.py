"""What the marks in a training's folder add to its model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from cellwarden.colonies.options import Options
from cellwarden.colonies.retraining import Retrained, retrain
from cellwarden.images.marked import Pairing
from cellwarden.learning.card import Member


@dataclass(frozen=True)
class Detectors(Retrained):
    members: tuple[Member, ...]

    @classmethod
    def of(cls, marked: Sequence[Pairing], graded: Collection[Path], options: Options) -> Detectors:
        own = retrain(marked, options)
        warnings = own.warnings
        if both := sum(one.image in graded for one in marked):
            warnings += (
                f"The detectors learned from marks on {both} of the graded images, so the score "
                "of the grades may be a little high.",
            )
        members = (
            Member(name=one.image.name, label=f"marks: {', '.join(one.marks)}", group=None)
            for one in marked
        )
        return cls(own.files, own.scores, own.simulated, warnings, tuple(members))
