"""A row for every particle of a run: as it is gathered, kept and exported."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Cell
from cellwarden.flow import sizes
from cellwarden.flow.result import Flow
from cellwarden.flow.streaming import Step
from cellwarden.learning.verdict import UNKNOWN
from cellwarden.tables.writing import write_lines

_AT_ONCE = 10_000
_EMPTY: dict[str, Numbers] = {
    "names": np.zeros(0, np.uint8),
    "diameters_um": np.zeros(0, np.float32),
}
_NO_CELLS: dict[str, Numbers] = {
    "bins": np.zeros(0, np.int16),
    "classes": np.zeros(0, np.int16),
    "probabilities": np.zeros(0, np.float16),
    "points": np.zeros((0, 2), np.float32),
}


class Table:
    """`names` and `diameters_um` are of all particles; what the network adds is of the cells."""

    def __init__(self, *, placed: bool) -> None:
        self._empty = _EMPTY | (_NO_CELLS if placed else {})
        self._parts: dict[str, list[Numbers]] = defaultdict(list)

    def add(self, step: Step) -> None:
        names = "".join(f"{name}\0" for name in step.batch.names).encode(errors="replace")
        own = {"names": np.frombuffer(names, np.uint8), "diameters_um": step.batch.diameters_um}
        if placed := step.placed:
            own |= {"bins": placed.bins, "classes": placed.classes, "points": placed.points}
            own["probabilities"] = placed.probabilities.max(axis=1)
        for name, values in own.items():
            self._parts[name].append(values.astype(self._empty[name].dtype, copy=False))

    def arrays(self) -> dict[str, Numbers]:
        return {
            name: np.concatenate([empty, *self._parts.pop(name, ())])
            for name, empty in self._empty.items()
        }


def names(analysis: Analysis[Flow], rows: Numbers) -> list[str]:
    text = analysis.arrays["names"]
    ends = np.flatnonzero(text == 0)
    starts = np.append(0, ends + 1)
    return [text[starts[row] : ends[row]].tobytes().decode() for row in rows]


def export(analysis: Analysis[Flow], folder: Path) -> None:
    header = ["particle", "diameter_um", "size"]
    if "classes" in analysis.arrays:
        header += ["label", "probability", "fingerprint_x", "fingerprint_y"]
    write_lines(folder / "particles.csv", header, _lines(analysis))


def _lines(analysis: Analysis[Flow]) -> Iterator[Sequence[Cell]]:
    arrays, diameters_um = analysis.arrays, analysis.arrays["diameters_um"]
    is_filtered = analysis.result.cell_range_um is not None
    kinds = sizes.kinds(diameters_um, analysis.result.cell_range_um)
    own_names = (name[1].decode() for name in re.finditer(rb"([^\0]*)\0", arrays["names"].data))
    cells = _of_cells(analysis) if "classes" in arrays else None
    for name, size_um, kind in zip(own_names, _rounded(diameters_um), _each(kinds), strict=True):
        line = [name, None if math.isnan(size_um) else size_um]
        line.append(sizes.NAMES[kind] if is_filtered else None)
        if cells:
            line += next(cells) if kind == sizes.CELL else [None] * 4
        yield line


def _of_cells(analysis: Analysis[Flow]) -> Iterator[Sequence[Cell]]:
    arrays = analysis.arrays
    labels = [*arrays["class_names"].tolist(), UNKNOWN]
    columns = (
        _each(arrays["classes"]),
        _rounded(arrays["probabilities"]),
        _rounded(arrays["points"]),
    )
    for index, probability, (x, y) in zip(*columns, strict=True):
        yield labels[index], probability if index >= 0 else None, x, y


def _rounded(values: Numbers) -> Iterator[Any]:
    return _each(values.astype(np.float64).round(3))


def _each(values: Numbers) -> Iterator[Any]:
    for start in range(0, len(values), _AT_ONCE):
        yield from values[start : start + _AT_ONCE].tolist()
