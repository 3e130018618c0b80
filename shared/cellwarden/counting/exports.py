"""Label images and the table of cells."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

import imagecodecs
import numpy as np
import tifffile

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Cell
from cellwarden.counting import fields
from cellwarden.counting.cells import Cells
from cellwarden.counting.result import Count
from cellwarden.tables import write_csv

_STRIP_ROWS = 512


def export(analysis: Analysis[Count], folder: Path) -> None:
    """`cells.csv`, and labels that fit the user's images: `labels.tif`, or a folder's zipped."""
    parts = fields.fields(analysis)
    files = {spot.name: spot.file for spot in analysis.result.spots if spot.file}
    if files:
        with ZipFile(folder / "labels.zip", "w") as archive:
            for part in parts:
                labels = part.cells.labels((part.height_px, part.width_px)).astype(np.uint16)
                name = f"{Path(files[part.name]).stem}.png"
                archive.writestr(name, bytes(imagecodecs.png_encode(labels, level=1)))
    else:
        height, width = analysis.arrays["shape"].tolist()
        _write_labels(folder / "labels.tif", fields.cells(analysis), height, width)
    result = analysis.result
    header = [*["row", "column"] * bool(result.chip), "label", *_measures(result, Cells.joined([]))]
    write_csv(folder / "cells.csv", _rows(result, parts, in_own_files=bool(files)), header)


def _write_labels(path: Path, cells: Cells, height: int, width: int) -> None:
    """Strip by strip, since a chip's labels would take half a gigabyte at once."""
    dtype = np.dtype(np.uint16 if len(cells) < 2**16 else np.int32)
    y = cells.centres[:, 1]
    reach = int(np.abs(cells.outlines[..., 1] - y[:, None]).max(initial=0)) + 2

    def strips() -> Iterator[bytes]:
        for top in range(0, height, _STRIP_ROWS):
            bottom = min(top + _STRIP_ROWS, height)
            start, stop = max(top - reach, 0), min(bottom + reach, height)
            near = np.flatnonzero((y >= top - reach) & (y < bottom + reach))
            own = cells[near].moved(0, -start).labels((stop - start, width))
            labels = np.append(0, near + 1).astype(dtype)[own[top - start : bottom - start]]
            yield zlib.compress(labels.data, 1)

    shape = (height, width)
    tifffile.imwrite(
        path, strips(), shape=shape, dtype=dtype, compression="zlib", rowsperstrip=_STRIP_ROWS
    )


def _measures(result: Count, cells: Cells) -> dict[str, Numbers]:
    columns = {
        "x_px": cells.centres[:, 0],
        "y_px": cells.centres[:, 1],
        "area_px": cells.areas_px,
        "diameter_px": cells.diameters_px,
    }
    if scale := result.um_per_px:
        columns["area_um2"] = columns["area_px"] * scale**2
        columns["diameter_um"] = columns["diameter_px"] * scale
    return columns | {"score": cells.scores}


def _rows(
    result: Count, parts: Sequence[fields.Field], *, in_own_files: bool
) -> Iterator[dict[str, Cell]]:
    places = {spot.name: {"row": spot.row, "column": spot.column} for spot in result.spots}
    first = 1
    for part in parts:
        cells = part.cells if in_own_files else part.cells.moved(part.left_px, part.top_px)
        columns = _measures(result, cells)
        table = np.stack(list(columns.values()), axis=1).astype(np.float64).round(2)
        for label, values in enumerate(table.tolist(), first):
            measures = dict(zip(columns, values, strict=True))
            yield {**places.get(part.name, {}), "label": label, **measures}
        first += 0 if in_own_files else len(cells)
