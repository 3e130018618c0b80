"""Pairs each image with the file that marks its cells."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cellwarden.assay import Refusal
from cellwarden.counting.marks.tables import TABLE_SUFFIXES
from cellwarden.images.finding import SUFFIXES, files_under

Kind = Literal["masks", "dots"]
_KINDS: tuple[Kind, ...] = ("masks", "dots")
_MARKS_WORD = r"(cp_)?masks?|dots?|labels?|points?|seg|gt|results?"
_IMAGE_WORD = r"img|image|raw|cells?"
_FORMAT_ENDING = re.compile(r"(\.(ome|tiff?|png|jpe?g))+$")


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
    try:
        parts = {entry.name.casefold(): entry for entry in folder.iterdir() if entry.is_dir()}
    except OSError as error:
        return [Refusal(str(folder), f"the folder cannot be read ({str(error.strerror).lower()})")]
    if "images" not in parts or not parts.keys() & _KINDS:
        return [Refusal(str(folder), "the folder must hold images/ beside masks/ or dots/")]
    refusals: list[Refusal] = []

    def listed(part: str, suffixes: tuple[str, ...]) -> list[Path]:
        found = list(files_under(parts[part], suffixes)) if part in parts else []
        refusals.extend(item for item in found if isinstance(item, Refusal))
        return [item for item in found if isinstance(item, Path)]

    pictures = listed("images", SUFFIXES)
    if not pictures:
        return [Refusal(str(parts["images"]), "the folder holds no TIFF, PNG or JPEG image")]
    by_name, by_core = defaultdict(list), defaultdict(list)
    for picture in pictures:
        by_name[_key(picture)].append(picture)
        by_core[_without(_IMAGE_WORD, _key(picture))].append(picture)

    marks: dict[tuple[Path, Kind], list[Path]] = defaultdict(list)
    for kind in _KINDS:
        for path in listed(kind, SUFFIXES + TABLE_SUFFIXES * (kind == "dots")):
            core = _without(_MARKS_WORD, _key(path))
            named = by_name.get(_key(path)) or by_name.get(core) or by_core.get(core, [])
            place = _place(path, parts[kind])
            owners = [p for p in named if _place(p, parts["images"]) == place] or named
            if len(owners) == 1:
                marks[owners[0], kind].append(path)
            elif not path.stem.casefold().startswith("readme"):
                which = "several images have" if owners else "no image has"
                refusals.append(Refusal(str(path), f"{which} this name; give it one image's name"))
    return [*(_paired(picture, parts["images"], marks) for picture in pictures), *refusals]


def _key(path: Path) -> str:
    """Without `.ome` or a second ending, and with macOS's accents spelled as elsewhere."""
    return _FORMAT_ENDING.sub("", unicodedata.normalize("NFC", path.stem).casefold())


def _without(word: str, key: str) -> str:
    """Without one such word at its end, or else at its start."""
    core, found = re.subn(rf"[-_. ]*({word})$", "", key)
    return _FORMAT_ENDING.sub("", core) if found else re.sub(rf"^({word})[-_. ]*", "", key)


def _place(path: Path, root: Path) -> str:
    return path.parent.relative_to(root).as_posix().casefold()


def _paired(
    image: Path, root: Path, marks: dict[tuple[Path, Kind], list[Path]]
) -> MarkedFile | Refusal:
    # A mask says all that dots do, and more.
    kind: Kind = "masks" if marks[image, "masks"] else "dots"
    own = marks[image, kind]
    if not own:
        return Refusal(
            str(image),
            "the image has no marks; add a file of the same name to masks/ or dots/, "
            "with nothing marked if it has no cells",
        )
    if len(own) > 1:
        return Refusal(str(image), f"both {own[0].name} and {own[1].name} mark it; keep only one")
    relative = image.relative_to(root)
    group = relative.parts[0] if len(relative.parts) > 1 else None
    return MarkedFile(relative.with_suffix("").as_posix(), group, image, own[0], kind)
