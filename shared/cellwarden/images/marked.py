"""Pairs each image under `images/` with the files that mark it, in the folders beside that."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cellwarden.assay import Refusal
from cellwarden.images.finding import SUFFIXES, files_under

_MARKS_WORD = r"(cp_)?masks?|dots?|labels?|points?|seg|gt|results?"
_IMAGE_WORD = r"img|image|raw|cells?"
_FORMAT_ENDING = re.compile(r"(\.(ome|tiff?|png|jpe?g))+$")


@dataclass(frozen=True)
class Pairing:
    name: str
    """The image's path under `images/`, without its ending."""
    group: str | None
    """The subfolder of `images/` that holds it: a chip, a plate or a day."""
    image: Path
    marks: dict[str, list[Path]] = field(default_factory=dict)
    """By the name of their folder."""


def pair_marks(folder: Path, kinds: Mapping[str, tuple[str, ...]]) -> Sequence[Pairing | Refusal]:
    """Every image, then a refusal for each stray file; never nothing.

    `kinds` has each folder of marks, with the endings of its files.
    """
    try:
        parts = {entry.name.casefold(): entry for entry in folder.iterdir() if entry.is_dir()}
    except OSError as error:
        return [Refusal(str(folder), f"the folder cannot be read ({str(error.strerror).lower()})")]
    if "images" not in parts or not parts.keys() & kinds:
        wanted = " or ".join(f"{kind}/" for kind in kinds)
        return [Refusal(str(folder), f"the folder must hold images/ beside {wanted}")]
    refusals: list[Refusal] = []

    def listed(part: str, suffixes: tuple[str, ...]) -> list[Path]:
        found = list(files_under(parts[part], suffixes)) if part in parts else []
        refusals.extend(item for item in found if isinstance(item, Refusal))
        return [item for item in found if isinstance(item, Path)]

    pairings = {image: _unmarked(image, parts["images"]) for image in listed("images", SUFFIXES)}
    if not pairings:
        return [Refusal(str(parts["images"]), "the folder holds no TIFF, PNG or JPEG image")]
    by_name, by_core = defaultdict(list), defaultdict(list)
    for picture in pairings:
        by_name[_key(picture)].append(picture)
        by_core[_without(_IMAGE_WORD, _key(picture))].append(picture)

    for kind, suffixes in kinds.items():
        for path in listed(kind, suffixes):
            core = _without(f"{_MARKS_WORD}|{kind}", _key(path))
            named = by_name.get(_key(path)) or by_name.get(core) or by_core.get(core, [])
            place = _place(path, parts[kind])
            owners = [p for p in named if _place(p, parts["images"]) == place] or named
            if len(owners) == 1:
                pairings[owners[0]].marks.setdefault(kind, []).append(path)
            elif not path.stem.casefold().startswith("readme"):
                which = "several images have" if owners else "no image has"
                refusals.append(Refusal(str(path), f"{which} this name; give it one image's name"))
    return [*pairings.values(), *refusals]


def doubly_marked(image: Path, marks: Sequence[Path]) -> Refusal:
    return Refusal(str(image), f"both {marks[0].name} and {marks[1].name} mark it; keep only one")


def _unmarked(image: Path, root: Path) -> Pairing:
    relative = image.relative_to(root)
    group = relative.parts[0] if len(relative.parts) > 1 else None
    return Pairing(relative.with_suffix("").as_posix(), group, image)


def _key(path: Path) -> str:
    """Without `.ome` or a second ending, and with macOS's accents spelled as elsewhere."""
    return _FORMAT_ENDING.sub("", unicodedata.normalize("NFC", path.stem).casefold())


def _without(word: str, key: str) -> str:
    """Without one such word at its end, or else at its start."""
    core, found = re.subn(rf"[-_. ]*({word})$", "", key)
    return _FORMAT_ENDING.sub("", core) if found else re.sub(rf"^({word})[-_. ]*", "", key)


def _place(path: Path, root: Path) -> str:
    return path.parent.relative_to(root).as_posix().casefold()
