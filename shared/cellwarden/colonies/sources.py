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
_WELL = re.compile(r"(?i)(?<![a-z])well[ _-]?([a-p]?)0*([0-9]{1,2})(?![0-9])")
"""Not a bare F2, which is as often a field."""
_JOINERS = " _-.,("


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


def culture_and_day(
    name: str, folder: str = "", above: str = ""
) -> tuple[str | None, float | None]:
    """From an image's name, or else from its folder's and that of the folder `above` it.

    What follows the day tells fields apart, unless it names a well.
    """
    for text, within, outer in ((name, "", ""), (folder, name, above)):
        if stated := _DAY.search(text):
            culture = text[: stated.start()].strip(_JOINERS) or outer.strip(_JOINERS)
            if well := _WELL.search(f"{text[stated.end() :]} {within}"):
                culture += f" well {well[1].upper()}{well[2]}"
            return culture.strip() or None, float(stated[1])
    return None, None
