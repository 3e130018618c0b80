"""What the files beside a list say of the run: its count, its volume and whether it has ended."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from cellwarden.flow.readers.names import RUN_SUMMARY, SETTINGS, SUMMARY, base
from cellwarden.flow.readers.shelves import Shelf
from cellwarden.tables.numerals import DecimalMark, to_number

_HEAD_BYTES = 64 * 2**10
_VOLUME = r"(?:Sample|Fluid) Volume Imaged(?: \(?ml\)?)?"
_ROUNDING = 0.02
"""A concentration that differs by more from the count over the volume has another cause."""


@dataclass(frozen=True)
class Summary:
    count: int | None
    volume_ml: float | None
    """That by which the count gives the instrument's concentration."""
    imaged_ml: float | None
    started: datetime | None
    awaited: bool
    """Whether the settings ask for an exported summary that is not whole yet."""
    ended: bool

    @property
    def diluted(self) -> bool:
        return not math.isclose(self.volume_ml or 0, self.imaged_ml or 0, rel_tol=_ROUNDING)


def read_summary(shelf: Shelf, names: Sequence[str]) -> Summary:
    """A summary that is cut short says only what its whole lines do."""
    texts = dict.fromkeys((RUN_SUMMARY, SUMMARY, SETTINGS), "")
    for name in reversed(names):
        if ending := next((ending for ending in texts if base(name).endswith(ending)), None):
            with shelf.open(name) as file:
                texts[ending] = file.read(_HEAD_BYTES).decode("ascii", "ignore").replace("\0", "")
    run, exported, settings = texts.values()
    exported_count, exported_ml, per_ml = _figures(exported)
    count, imaged_ml, _ = _figures(run)
    count = exported_count if count is None else count
    # The exported summary has more digits.
    volume_ml = imaged_ml = exported_ml or imaged_ml or None
    # Its concentration has more again, unless that is a small whole number.
    if exported_count and per_ml and imaged_ml and abs(exported_count / imaged_ml - per_ml) > 0.5:
        volume_ml = exported_count / per_ml
    return Summary(
        count,
        volume_ml,
        imaged_ml,
        as_time(_value(run, "Start") or _value(exported, "Start Time")),
        awaited=_value(settings, "AutoExportListSummary") == "1" and exported_ml is None,
        ended=count is not None or bool(_value(settings, "RunEndTime")),
    )


def as_time(text: str) -> datetime | None:
    """Only the ISO form: in any other, the day and the month may be either way round."""
    with suppress(ValueError):
        return datetime.fromisoformat(" ".join(text.split())).replace(tzinfo=None)
    return None


def _figures(text: str) -> tuple[int | None, float | None, float | None]:
    """The count, the imaged volume and the concentration."""
    volume = _value(text, _VOLUME).removesuffix("ml")
    mark: DecimalMark = "," if "," in volume else "."
    count, volume_ml, per_ml = (
        number if (number := to_number(cell, mark, 0)) is not None and 0 <= number < 1e15 else None
        for cell in (_value(text, "(?:Particle )?Count"), volume, _value(text, "Particles ?/ ?ml"))
    )
    return None if count is None else int(count), volume_ml, per_ml


def _value(text: str, key: str) -> str:
    lines = text.replace("\r", "\n")
    found = re.search(rf'^[ \t"]*{key}[ "]*[,;:=\t](.*)\n', lines, re.IGNORECASE | re.MULTILINE)
    return found[1].strip(' \t",;') if found else ""
