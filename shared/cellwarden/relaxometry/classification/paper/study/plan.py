"""Which networks the studies train. A setting that several studies share is trained once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from cellwarden.relaxometry.classification.paper.augmentation import Augmentation
from cellwarden.relaxometry.classification.paper.options import Part

_FACTORS = (0, 5, 10, 20, 40)
_STRETCH_PERCENT_AND_SHIFT_MS = ((1, 1), (5, 1), (1, 5), (5, 5), (10, 5), (5, 10), (10, 10))


@dataclass(frozen=True)
class Setting:
    class_count: int
    augmentation: Augmentation
    cropped: bool = True

    def __str__(self) -> str:
        copies = self.augmentation
        return f"{self.class_count} classes, {'cropped' if self.cropped else 'uncropped'}, " + (
            f"factor {copies.factor}, {copies.amounts}" if copies.factor else "no augmentation"
        )


@dataclass(frozen=True)
class Plan:
    """The settings along each figure's axis; none for a study that was not asked for."""

    by_classes: Sequence[Setting]
    uncropped: Sequence[Setting]
    by_factor: Sequence[Setting]
    by_amounts: Sequence[Setting]

    @classmethod
    def of(cls, parts: Collection[Part], class_counts: range, usual: Augmentation) -> Plan:
        by_classes = [Setting(count, usual) for count in class_counts]
        factors = [replace(usual, factor=factor) for factor in _FACTORS]
        amounts = [
            Augmentation.alike(usual.factor, *both) for both in _STRETCH_PERCENT_AND_SHIFT_MS
        ]
        return cls(
            by_classes if "classes" in parts or "crop" in parts else [],
            [replace(setting, cropped=False) for setting in by_classes if "crop" in parts],
            [Setting(class_counts[-1], one) for one in factors if "augmentation" in parts],
            [Setting(class_counts[-1], one) for one in amounts if "augmentation" in parts],
        )

    @property
    def settings(self) -> list[Setting]:
        every = [*self.by_classes, *self.uncropped, *self.by_factor, *self.by_amounts]
        return list(dict.fromkeys(every))
