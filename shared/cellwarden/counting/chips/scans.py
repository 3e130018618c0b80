"""A chip's spots, whether they were cut from a stitched image or read from a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.counting.cells import Cells
from cellwarden.counting.chips.folder import Folder
from cellwarden.counting.chips.grid import Grid
from cellwarden.counting.fields import cut
from cellwarden.counting.options import Layout
from cellwarden.counting.wording import file_name
from cellwarden.images import Picture

_DOUBT_PX = 2
"""How far apart two spots' views may put the centre of one cell."""


@dataclass(frozen=True)
class Scan:
    layout: Layout
    picture: Picture
    """What is known of the whole chip. For a folder, its pixels have only a shape."""
    indices: list[int]
    """The spots that have pixels, numbered row by row from 0."""
    boxes: Numbers
    pixels: Sequence[Numbers]
    warnings: tuple[str, ...]
    grid: Grid | None = None
    files: dict[int, str] = field(default_factory=dict)

    def owned(self, seen: Sequence[Cells]) -> list[Cells]:
        """Each spot's own cells, in the whole chip's pixels, from all that its view showed."""
        found = [cells.moved(*box[:2]) for cells, box in zip(seen, self.boxes, strict=True)]
        if not (self.grid and self.grid.overlap_px):
            return found
        centres = np.concatenate([cells.centres for cells in found]) + 0.5
        viewers = np.repeat(self.indices, [len(cells) for cells in found])
        kept = self.grid.spots_at(*centres.T) == viewers
        # Two views of a cell on a cut may each claim it, or each leave it to the other.
        steps = _DOUBT_PX * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
        around = np.array([self.grid.spots_at(*(centres + step).T) for step in steps]) == viewers
        settled: list[int] = []
        for index in np.flatnonzero(around.any(axis=0) & ~around.all(axis=0)):
            near = np.abs(centres[settled] - centres[index]).max(axis=1) < 1.5 * _DOUBT_PX
            kept[index] = not (near & (viewers[settled] != viewers[index])).any()
            settled += [int(index)] * bool(kept[index])
        rows = np.split(kept, np.cumsum([len(cells) for cells in found])[:-1])
        return [cells[own] for cells, own in zip(found, rows, strict=True)]


def of_stitched(picture: Picture, grid: Grid) -> Scan:
    boxes = grid.boxes(picture.pixels.shape)
    views = [cut(picture.pixels, box) for box in boxes]
    return Scan(grid.layout, picture, list(range(len(boxes))), boxes, views, grid.notes, grid)


def of_folder(folder: Folder) -> Scan:
    places, pictures = list(folder.pictures), list(folder.pictures.values())
    sizes = np.array([picture.pixels.shape[::-1] for picture in pictures])
    pitch = sizes.max(axis=0)
    corners = (np.array(places)[:, ::-1] - 1) * pitch
    whole = Picture(
        np.broadcast_to(0, tuple(pitch[::-1] * folder.layout)),
        um_per_px=pictures[0].um_per_px,
        ceiling=folder.ceiling,
        simulated=all(picture.simulated for picture in pictures),
        notes=tuple(dict.fromkeys(note for picture in pictures for note in picture.notes))[:3],
    )

    def index(place: tuple[int, int]) -> int:
        return (place[0] - 1) * folder.layout[1] + place[1] - 1

    return Scan(
        folder.layout,
        whole,
        [index(place) for place in places],
        np.hstack([corners, corners + sizes]),
        _Lazy(len(places), lambda number: folder.pixels(places[number])),
        folder.notes,
        files={index(place): file_name(file) for place, file in folder.files.items()},
    )


@dataclass(frozen=True)
class _Lazy(Sequence[Numbers]):
    length: int
    read: Callable[[int], Numbers]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, key: Any) -> Any:
        chosen = range(self.length)[key]
        return self.read(chosen) if isinstance(chosen, int) else list(map(self.read, chosen))
