"""Which files are images of a culture, and what their names tell."""

import re
from collections.abc import Iterator
from pathlib import Path

from cellwarden import images
from cellwarden.assay import Refusal, Source

POOLED_PREFIX = "all-"
"""Of the figures that a report puts beside its page."""
_DAY = re.compile(
    r"(?:(?<![^\W\d_])(?i:day)|(?<=[a-z])Day)[ _-]?([0-9]{1,4}(?:\.[0-9]+)?)(?![0-9])"
)
"""Not a bare D3, which is as often a well."""


def find(path: Path) -> Iterator[Source | Refusal]:
    """A file that is named is always taken."""
    found = list(images.find_images(path))
    if path.is_dir():
        found = [item for item in found if isinstance(item, Refusal) or not is_output(item.path)]
    return iter(found or [Refusal(str(path), "the folder holds only earlier results")])


def is_output(file: Path) -> bool:
    """Whether `--out` or `train` wrote it, as when results are kept among the images."""
    if file.name.startswith(POOLED_PREFIX) and file.with_name("results.jsonl").exists():
        return True
    return any(file.with_name(name).exists() for name in ("arrays.npz", "card.json"))


def culture_and_day(*names: str) -> tuple[str | None, float | None]:
    """From the first name that states a day. What follows the day tells fields apart."""
    for name in names:
        if stated := _DAY.search(name):
            return name[: stated.start()].strip(" _-.,(") or None, float(stated[1])
    return None, None
