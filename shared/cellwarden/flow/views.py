"""What an analysis kept, unpacked once for its figures."""

from functools import cached_property

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis
from cellwarden.flow import sizes
from cellwarden.flow.fingerprint.card import Extent
from cellwarden.flow.result import Flow
from cellwarden.flow.sample import Sample


class View:
    """Its rows are those of the sample."""

    def __init__(self, analysis: Analysis[Flow]) -> None:
        self._arrays, result = analysis.arrays, analysis.result
        self.sample = Sample.of(self._arrays, result.um_per_px)
        in_run = sizes.kinds(self._arrays["diameters_um"], result.cell_range_um)
        self.kinds: Numbers = in_run[self.sample.rows]
        self.cells: Numbers = np.flatnonzero(self.kinds == sizes.CELL)
        self.random: Numbers = np.flatnonzero(self.sample.is_random)
        self._among_cells = np.cumsum(in_run == sizes.CELL)[self.sample.rows[self.cells]] - 1

    @cached_property
    def classes(self) -> dict[str, Numbers]:
        """The points of each of the model's fingerprints."""
        if "class_names" not in self._arrays:
            return {}
        ends = np.cumsum(self._arrays["class_sizes"])[:-1]
        points = np.split(self._arrays["class_points"], ends)
        return dict(zip(self._arrays["class_names"].tolist(), points, strict=True))

    @cached_property
    def extent(self) -> Extent:
        left, right, bottom, top = self._arrays["extent"].tolist()
        return left, right, bottom, top

    @cached_property
    def cell_points(self) -> Numbers:
        points: Numbers = self._arrays["points"][self._among_cells]
        return points

    @cached_property
    def cell_classes(self) -> Numbers:
        classes: Numbers = self._arrays["classes"][self._among_cells]
        return classes

    @cached_property
    def explaining(self) -> Numbers:
        """The particles that explain an alert, the most telling first."""
        rows: Numbers = self.random[self._arrays.get("map_explaining", np.zeros(0, int))]
        return rows
