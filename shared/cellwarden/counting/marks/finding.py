"""Pairs each image with the file that marks its cells."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cellwarden.assay import Refusal
from cellwarden.images.dot_tables import TABLE_SUFFIXES
from cellwarden.images.finding import SUFFIXES
from cellwarden.images.marked import Pairing, doubly_marked, pair_marks

Kind = Literal["masks", "dots"]


@dataclass(frozen=True)
class MarkedFile:
    name: str
    """The image's path under `images/`, without its ending."""
    group: str | None
    """The subfolder of `images/` that holds it: a chip, a plate or a day."""
    image: Path
    marks: Path
    kind: Kind


def find_marked(folder: Path) -> list[MarkedFile | Refusal]:
    """Each image with its marks, and a refusal for each file that has no partner; never nothing."""
    found = pair_marks(folder, {"masks": SUFFIXES, "dots": SUFFIXES + TABLE_SUFFIXES})
    return [item if isinstance(item, Refusal) else _marked(item) for item in found]


def _marked(found: Pairing) -> MarkedFile | Refusal:
    # A mask says all that dots do, and more.
    kind: Kind = "masks" if "masks" in found.marks else "dots"
    if not (own := found.marks.get(kind)):
        return Refusal(
            str(found.image),
            "the image has no marks; add a file of the same name to masks/ or dots/, "
            "with nothing marked if it has no cells",
        )
    if len(own) > 1:
        return doubly_marked(found.image, own)
    return MarkedFile(found.name, found.group, found.image, own[0], kind)
