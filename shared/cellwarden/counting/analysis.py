"""From a file or a folder to its count."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from cellwarden import images
from cellwarden.assay import Analysis, Source
from cellwarden.counting import cautions, fields
from cellwarden.counting.cells import Cells
from cellwarden.counting.chips import finding, folder, scans, statistics
from cellwarden.counting.chips.check import check
from cellwarden.counting.counter import Counter
from cellwarden.counting.options import STANDARD, Options, layout, written
from cellwarden.counting.result import Check, Count, Spot
from cellwarden.errors import InputError
from cellwarden.learning.card import NETWORK

if TYPE_CHECKING:
    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model

_FIELD_CELLS = 60
"""A field of a large image is about this many cells wide."""


def analyse(
    source: Source, options: Options, model: Model | None = None, progress: Progress | None = None
) -> Analysis[Count]:
    """An image, a stitched chip or a folder of spots. `progress` is told of each spot."""
    asked = layout(options.chip) if options.chip else None
    if source.path not in source.files:
        if not asked:
            raise InputError("a folder is counted as one chip only with --chip ROWSxCOLUMNS")
        scan = scans.of_folder(folder.read_folder(source, asked, options))
    else:
        picture = images.read_image(source.path, options)
        pixels = picture.pixels
        grid = finding.find_grid(pixels, asked) if asked else finding.recognise(pixels)
        if grid is None:
            return _of_image(picture, options, model)
        scan = scans.of_stitched(picture, grid)
    return _of_chip(scan, options, model, progress)


def check_readable(source: Source, options: Options) -> None:
    if source.path in source.files:
        images.read_image(source.path, options)
    elif options.chip:
        folder.check_complete(source, layout(options.chip), options)


@lru_cache(maxsize=4)
def _counter(onnx: bytes | None) -> Counter:
    return Counter(onnx)


def _of_image(picture: images.Picture, options: Options, model: Model | None) -> Analysis[Count]:
    counted = _counter(model.network if model else None).count(
        picture.pixels, diameter_px=options.diameter_px, ceiling=picture.ceiling
    )
    cells, shape = counted.cells, picture.pixels.shape
    spot = Spot(
        row=1,
        column=1,
        count=len(cells),
        count_interval=counted.interval,
        status="ok",
        flags=counted.flags,
    )
    outcome, _ = check(len(cells), None, [spot], options)
    warnings = list(cautions.of_image(counted.flags))
    result = _result([spot], cells, outcome, warnings, picture, model)

    side = int(np.clip(_FIELD_CELLS * (counted.diameter_px or 0), 768, 4096))
    tiles = [tile.own for tile in images.tiles(shape, side, 0)]
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in tiles])
    lefts, tops = np.unique(boxes[:, 0]), np.unique(boxes[:, 1])
    column, row = (
        np.searchsorted(starts[1:], cells.centres[:, axis] + 0.5, "right")
        for axis, starts in enumerate((lefts, tops))
    )
    owners = row * len(lefts) + column
    names = [f"part {i // len(lefts) + 1}-{i % len(lefts) + 1}" for i in range(len(tiles))]
    arrays = fields.pack(
        shape,
        names if len(names) > 1 else ["whole image"],
        boxes,
        [picture.pixels[tile] for tile in tiles],
        [cells[owners == index] for index in range(len(tiles))],
    )
    return Analysis(result, arrays)


def _of_chip(
    scan: scans.Scan, options: Options, model: Model | None, progress: Progress | None
) -> Analysis[Count]:
    counted, total = [], len(scan.indices)
    for seen in _counter(model.network if model else None).count_alike(
        scan.pixels, diameter_px=options.diameter_px, ceiling=scan.picture.ceiling
    ):
        counted.append(seen)
        if progress:
            progress(len(counted) / total, f"Counted {len(counted)} of {total} spots")
    found = scan.owned([spot.cells for spot in counted])
    counts = np.full(scan.layout, math.nan)
    counts.flat[scan.indices] = [len(cells) for cells in found]
    chip, statuses = statistics.describe(counts)

    measured: dict[int, dict[str, Any]] = {}
    for index, seen, own in zip(scan.indices, counted, found, strict=True):
        low, high = (max(end - len(seen.cells) + len(own), 0) for end in seen.interval)
        # What a spot without cells saw across its cuts says nothing about its own focus.
        flags = tuple(flag for flag in seen.flags if len(own) or flag == "saturated")
        measured[index] = {"count": len(own), "count_interval": (low, high), "flags": flags}
    spots = []
    for index, status in enumerate(statuses):
        file = scan.files.get(index)
        gap = "unreadable" if file else "missing"
        values = measured.get(index) or {"count": None, "count_interval": None, "flags": (gap,)}
        row, column = divmod(index, chip.columns)
        spots.append(Spot(row=row + 1, column=column + 1, status=status, file=file, **values))
    outcome, spots = check(chip.mean, chip.cv, spots, options)

    warnings = [*cautions.of_chip(chip, spots), *scan.warnings]
    if scan.layout != layout(options.chip or written(STANDARD)):
        warnings.append(
            f"The chip lies turned, with {chip.rows} rows and {chip.columns} columns. "
            "Its spots are numbered as they lie, from the top left."
        )
    result = _result(spots, Cells.joined(found), outcome, warnings, scan.picture, model)
    names = [spots[index].name for index in scan.indices]
    return Analysis(
        result.model_copy(update={"chip": chip, "spots": tuple(spots)}),
        fields.pack(scan.picture.pixels.shape, names, scan.boxes, scan.pixels, found),
    )


def _result(
    spots: Sequence[Spot],
    cells: Cells,
    outcome: Check | None,
    warnings: Sequence[str],
    picture: images.Picture,
    model: Model | None,
) -> Count:
    # Spots err alike, by their stain and their density, so their intervals add up in full.
    low, high = np.sum([spot.count_interval for spot in spots if spot.count_interval], axis=0)
    diameter_px = float(np.median(cells.diameters_px)) if len(cells) else None
    return Count(
        count=len(cells),
        count_interval=(int(low), int(high)),
        diameter_px=diameter_px,
        diameter_um=diameter_px * picture.um_per_px if diameter_px and picture.um_per_px else None,
        um_per_px=picture.um_per_px,
        flags=tuple(dict.fromkeys(flag for spot in spots for flag in spot.flags)),
        model=model.card.sha256[NETWORK][:12] if model else "shipped",
        simulated_model=bool(model and model.card.simulated),
        check=outcome,
        warnings=(*cautions.of_check(outcome), *warnings),
        notes=picture.notes,
        simulated=picture.simulated,
    )
