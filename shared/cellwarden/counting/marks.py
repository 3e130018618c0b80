"""A lab's own marks: a folder with `images/` beside `masks/` or `dots/`."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.assay import Refusal
from cellwarden.counting.cells import Cells
from cellwarden.counting.dot_tables import TABLE_SUFFIXES, read_dot_table
from cellwarden.errors import InputError
from cellwarden.images.finding import SUFFIXES, files_under
from cellwarden.images.orientation import upright, upright_points

Kind = Literal["masks", "dots"]
_KINDS: tuple[Kind, ...] = ("masks", "dots")
_MARKS_ENDING = re.compile(r"[-_. ](cp_)?(masks?|dots?|labels?|points?|seg|gt|results?)$")
_IMAGE_ENDING = re.compile(r"[-_. ](img|image|raw)$")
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
    by_name = defaultdict(list)
    for picture in pictures:
        by_name[_key(picture)].append(picture)
    for picture in pictures:
        if (short := _IMAGE_ENDING.sub("", _key(picture))) not in by_name or short != _key(picture):
            by_name[short].append(picture)

    marks: dict[tuple[Path, Kind], list[Path]] = defaultdict(list)
    for kind in _KINDS:
        for path in listed(kind, SUFFIXES + TABLE_SUFFIXES * (kind == "dots")):
            stem = _key(path)
            short = _FORMAT_ENDING.sub("", _MARKS_ENDING.sub("", stem))
            named = by_name.get(stem) or by_name.get(short, [])
            place = _place(path, parts[kind])
            owners = [p for p in named if _place(p, parts["images"]) == place] or named
            if len(owners) == 1:
                marks[owners[0], kind].append(path)
            else:
                which = "several images have" if owners else "no image has"
                refusals.append(Refusal(str(path), f"{which} this name; give it one image's name"))
    return [*(_paired(picture, parts["images"], marks) for picture in pictures), *refusals]


def read_marks(marked: MarkedFile, picture: images.Picture) -> Cells | Numbers:
    """A mask's cells, or dots as N × 2 of x and y, on the upright `picture`."""
    try:
        if marked.kind == "masks":
            return Cells.from_labels(_placed_labels(images.read_labels(marked.marks), picture))
        if marked.marks.suffix.casefold() in TABLE_SUFFIXES:
            return _placed_dots(read_dot_table(marked.marks), None, picture)
        return _placed_dots(*images.read_dots(marked.marks), picture)
    except InputError as error:
        raise InputError(f"in {marked.kind}/{marked.marks.name}, {error}") from error


def _key(path: Path) -> str:
    return _FORMAT_ENDING.sub("", path.stem.casefold())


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


def _orientations(shape: tuple[int, ...] | None, picture: images.Picture) -> list[int]:
    """Those that marks may need: some programs show an image upright, and others as stored."""
    possible = list(dict.fromkeys((1, picture.orientation)))
    if shape is None:
        return possible
    blank = np.broadcast_to(False, shape)
    if fitting := [o for o in possible if upright(blank, o).shape == picture.pixels.shape]:
        return fitting
    height, width = picture.pixels.shape
    raise InputError(
        f"the marks span {shape[1]} × {shape[0]} pixels but the image {width} × {height}; "
        "save them at the image's size"
    )


def _placed_labels(labels: Numbers, picture: images.Picture) -> Numbers:
    turned = [upright(labels, way) for way in _orientations(labels.shape, picture)]
    return max(turned, key=lambda each: picture.pixels[each > 0].sum(dtype=float))


def _placed_dots(dots: Numbers, shape: tuple[int, ...] | None, picture: images.Picture) -> Numbers:
    height, width = picture.pixels.shape
    last = np.array([width - 1, height - 1])

    def outside(points: Numbers) -> Numbers:
        # Fiji counts from a pixel's corner, and a click on the very edge is no mistake.
        beyond: Numbers = ((points < -1) | (points > last + 1)).any(axis=1)
        return beyond

    def light(points: Numbers) -> float:
        x, y = np.rint(points).astype(int).T
        return float(picture.pixels[y, x].sum(dtype=float))

    ways = _orientations(shape, picture)
    turned = [upright_points(dots, way, picture.pixels.shape) for way in ways]
    inside = [points.clip(0, last) for points in turned if not outside(points).any()]
    if not inside:
        strays = dots[outside(dots)]
        raise InputError(
            f"{len(strays)} of the {len(dots)} dots, the first at x = {strays[0, 0]:g} and "
            f"y = {strays[0, 1]:g}, lie outside the image's {width} × {height} pixels; "
            "give x and y in pixels from the top left"
        )
    return max(inside, key=light).astype(np.float32)
