"""A chip that was saved as a folder with one image a spot."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.assay import Refusal, Source
from cellwarden.counting.chips import finding, names
from cellwarden.counting.chips.grid import MOST_OBLONG
from cellwarden.counting.options import Layout, Options, written
from cellwarden.counting.result import spot_name
from cellwarden.counting.wording import file_name, listed, many
from cellwarden.errors import InputError
from cellwarden.images.formats import opened

_KEPT_BYTES = 600 * 2**20
_MOST_TRIED = 10


def as_chips(
    found: Sequence[Source | Refusal], layout: Layout, options: Options
) -> Iterator[Source | Refusal]:
    """Of these images, each folder of spots as one source, and each stitched chip as its own."""
    yield from (item for item in found if isinstance(item, Refusal))
    sources = sorted((s for s in found if isinstance(s, Source)), key=lambda s: s.path.parent)
    for folder, group in groupby(sources, lambda source: source.path.parent):
        own = list(group)
        files = tuple(source.path for source in own)
        yield from own if _are_stitched(files, layout, options) else [Source(folder, files)]


def _are_stitched(files: Sequence[Path], layout: Layout, options: Options) -> bool:
    """Most of the first few, since a folder of spots may also hold the scanner's overview."""
    spots = layout[0] * layout[1]
    votes: list[bool] = []
    for file in files[:_MOST_TRIED]:
        with suppress(InputError):
            votes.append(_is_stitched(file, layout, options, by_shape=len(files) != spots))
        if max(votes.count(True), votes.count(False)) == 2:
            break
    if not votes:
        # A few files that cannot be read are refused one by one, each with its own cause.
        return 2 * len(files) <= spots
    return 2 * sum(votes) > len(votes)


def _is_stitched(file: Path, layout: Layout, options: Options, *, by_shape: bool) -> bool:
    """With `by_shape`, an image that is too oblong for a spot is not even read."""
    with opened(file) as stack:
        shape = tuple(stack.shape[stack.axes.index(axis)] for axis in "YX")
    if not finding.has_room(shape, layout):
        return False
    if by_shape and max(shape) > MOST_OBLONG * min(shape):
        return True
    return finding.shows(images.read_image(file, options).pixels, layout)


@dataclass(frozen=True)
class Folder:
    layout: Layout
    files: dict[names.Place, Path]
    """Row by row, the unreadable ones included."""
    pictures: dict[names.Place, images.Picture]
    """Past a budget of memory, their pixels are a stand-in of the same shape."""
    ceiling: float | None
    notes: tuple[str, ...]
    options: Options

    def pixels(self, place: names.Place) -> Numbers:
        if any((kept := self.pictures[place].pixels).strides):
            return kept
        return images.read_image(self.files[place], self.options).pixels


def read_folder(source: Source, layout: Layout, options: Options) -> Folder:
    placed = names.place([file.stem for file in source.files], layout)
    by_place = {placed.places[f.stem]: f for f in source.files if f.stem in placed.places}
    files, notes = dict(sorted(by_place.items())), list(placed.notes)
    if others := [file_name(file) for file in source.files if file.stem not in placed.places]:
        notes.append(f"Left out, as named unlike the spots' images: {listed(others)}.")
    pictures, causes, kept_bytes, brightest = {}, [], 0, -math.inf
    for place, file in files.items():
        try:
            picture = images.read_image(file, options)
        except InputError as error:
            causes.append(f"{file_name(file)}: {error}")
            continue
        pixels = picture.pixels
        kept_bytes, brightest = kept_bytes + pixels.nbytes, max(brightest, float(pixels.max()))
        if kept_bytes > _KEPT_BYTES:
            picture = replace(picture, pixels=np.broadcast_to(pixels.flat[0], pixels.shape))
        pictures[place] = picture
    if not pictures:
        raise InputError(f"none of its images can be read ({causes[0]})")
    notes += (f"Not read, {cause}." for cause in causes[:3])
    notes += _unlike({file_name(files[place]): picture for place, picture in pictures.items()})
    # A dim spot may seem to clip at a value that others pass.
    ceilings = [p.ceiling for p in pictures.values() if p.ceiling is not None]
    ceiling = max((value for value in ceilings if value >= brightest), default=None)
    return Folder(placed.layout, files, pictures, ceiling, tuple(notes), options)


def _unlike(pictures: dict[str, images.Picture]) -> Iterator[str]:
    """A chip's spots are counted at one brightness and one cell size."""
    traits: dict[str, dict[str, object]] = {
        "bit depth": {name: p.pixels.dtype for name, p in pictures.items()},
        "pixel size": {name: f"{p.um_per_px:.2g}" for name, p in pictures.items() if p.um_per_px},
    }
    for trait, values in traits.items():
        if len(kinds := Counter(values.values()).most_common()) > 1:
            odd = [name for name, value in values.items() if value != kinds[0][0]]
            yield (
                f"The {trait} of {listed(odd)} differs from the rest, so counts may be wrong. "
                "Scan and export all spots alike."
            )


def check_complete(source: Source, layout: Layout, options: Options) -> None:
    """Raise `InputError` unless every spot has an image that can be read."""
    placed = names.place([file.stem for file in source.files], layout)
    rows, columns = placed.layout
    everywhere = {(r + 1, c + 1) for r in range(rows) for c in range(columns)}
    if missing := sorted(everywhere - set(placed.places.values())):
        spots = listed([spot_name(*place) for place in missing])
        raise InputError(f"{many(len(missing), 'spot')} of {written(layout)} missing: {spots}")
    for file in source.files:
        try:
            images.read_image(file, options)
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from error
