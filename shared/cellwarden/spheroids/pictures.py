"""One picture's spheroids, and what is kept of it for figures, exports and training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cellwarden import images
from cellwarden.arrays import Numbers
from cellwarden.spheroids import viability
from cellwarden.spheroids.options import Options
from cellwarden.spheroids.result import Spheroid, with_judgement
from cellwarden.spheroids.segmentation import Segmentation, segment

if TYPE_CHECKING:
    from cellwarden.spheroids.viability import Judge, Look


@dataclass(frozen=True)
class Seen:
    name: str
    found: Segmentation
    looks: Sequence[Look]
    """What a model is given of each spheroid."""
    preview: Numbers
    um_per_px: float | None
    simulated: bool
    notes: tuple[str, ...]


def see(
    path: Path, name: str, options: Options, preview_px: int, um_per_px: float | None = None
) -> Seen:
    """`um_per_px` comes after the user's and before the file's."""
    picture = images.read_image(path, options)
    if um_per_px and not options.um_per_px:
        picture = replace(picture, um_per_px=um_per_px)
    found = segment(picture.pixels, picture.um_per_px)
    labels = found.labels()
    looks = [viability.look(picture.pixels, labels == n + 1) for n in range(len(found.shapes))]
    preview = images.preview(picture.pixels, preview_px)
    return Seen(name, found, looks, preview, picture.um_per_px, picture.simulated, picture.notes)


def spheroids_of(
    seen: Sequence[Seen], judge: Judge | None, *, on_a_lid: bool
) -> tuple[list[Spheroid], list[str]]:
    """The largest first, and the model's warnings."""
    spheroids = [
        Spheroid(**dict(shape), drop=one.name if on_a_lid else None)
        for one in seen
        for shape in one.found.shapes
    ]
    warnings: dict[str, None] = {}
    if judge and spheroids:
        judgements = judge.judge([look for one in seen for look in one.looks])
        spheroids = list(map(with_judgement, spheroids, judgements, strict=True))
        warnings = dict.fromkeys(words for each in judgements for words in each.warnings)
    return sorted(spheroids, key=lambda spheroid: -spheroid.area_px), list(warnings)


def kept(seen: Sequence[Seen], treatments: int = 1) -> dict[str, Numbers]:
    outlines = [outline for one in seen for outline in one.found.outlines]
    taught = [one for one in seen if one.looks]
    return {
        "names": np.array([one.name for one in seen]),
        "sizes_px": np.array([one.found.size_px for one in seen]),
        "spheroid_counts": np.array([len(one.found.shapes) for one in seen]),
        "corner_counts": np.array([len(outline) for outline in outlines], int),
        "corners": np.concatenate([np.zeros((0, 2), np.float32), *outlines]),
        **viability.keep(
            [one.name for one in taught], [one.looks[0] for one in taught], treatments=treatments
        ),
    }


def outlines_of(
    arrays: Mapping[str, Numbers],
) -> Iterator[tuple[str, tuple[int, ...], tuple[Numbers, ...]]]:
    """Each picture's name, its rows and columns, and its spheroids' outlines."""
    outlines = iter(np.split(arrays["corners"], np.cumsum(arrays["corner_counts"])))
    columns = (arrays[name].tolist() for name in ("names", "sizes_px", "spheroid_counts"))
    for name, size_px, count in zip(*columns, strict=True):
        yield name, tuple(size_px), tuple(next(outlines) for _ in range(count))
