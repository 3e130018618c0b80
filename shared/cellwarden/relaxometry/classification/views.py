"""What a classifier may know about a fit: a few features, each with its variance.

Times enter as natural logarithms, and only on the axes that were measured.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.assay import Analysis
from cellwarden.errors import InputError
from cellwarden.learning.classifier_card import View
from cellwarden.learning.contract import UnlikeAnyError
from cellwarden.relaxometry.naming import CELL_T2_S, name_peaks
from cellwarden.relaxometry.result import Fit, Peak

Features = tuple[Floats, Floats]

_LEAST_DOUBT = 0.003
"""No scanner repeats a relaxation time or an amplitude more closely than this."""
_SIZEABLE = 0.05
_SLOWEST_CELL_T2_S = 1.5 * CELL_T2_S[1]
_MAIN_SHARE = 0.25
_DECAY_POINTS = {1: 16, 2: 6}
"""On each axis, by the number of axes."""


def encode(view: View, analysis: Analysis[Fit]) -> Floats:
    """The values above their variances."""
    if not analysis.result.peaks:
        raise UnlikeAnyError("The measurement shows no signal.")
    parts = [
        _decay(analysis, view) if name == "decay" else _OF_FIT[name](analysis.result)
        for name in view.name.split("+")
    ]
    values, variances = map(np.concatenate, zip(*parts, strict=True))
    return np.array([values, np.maximum(variances, _LEAST_DOUBT**2)])


def knows(view: View) -> bool:
    return all(name == "decay" or name in _OF_FIT for name in view.name.split("+"))


def cell_peaks(fit: Fit) -> list[Peak]:
    """The peaks in the cell window, however little medium there is, and those near it that are
    far faster than the slowest peak.

    Failing those it is a fast peak beside a slow one, or a lone peak too fast for a medium.
    """
    named = name_peaks(fit.peaks, known_to_be_cells=True)
    sizeable = _sizeable(fit)
    longest_s = min(max((p.t2_s or 0 for p in sizeable), default=0) / 2, _SLOWEST_CELL_T2_S)
    near = [peak for peak in sizeable if CELL_T2_S[0] <= (peak.t2_s or 0) <= longest_s]
    pairs = zip(fit.peaks, named, strict=True)
    if cells := [peak for peak, alias in pairs if alias.name == "cell" or peak in near]:
        return cells
    if len(sizeable) > 1:
        return sizeable[:1]
    return [peak for peak in sizeable if peak.t2_s and peak.t2_s <= _SLOWEST_CELL_T2_S]


def has_medium(fit: Fit) -> bool:
    """Whether there is a sizeable peak that is slower than the cells'."""
    slowest = max(map(_slowness, cell_peaks(fit)), default=0)
    return any(_slowness(peak) > slowest for peak in _sizeable(fit))


def decay_times(analyses: Sequence[Analysis[Fit]]) -> dict[str, list[float]]:
    """Times on each axis that every measurement reaches, and over which their signals change."""
    axes = [axis for axis in _AXES if axis.times in analyses[0].arrays]
    times = {}
    for axis in axes:
        peaks = (p for a in analyses for p in a.result.peaks if p.fraction >= _SIZEABLE)
        constants = [getattr(peak, axis.constant) for peak in peaks] or [1.0]
        spans = np.array([analysis.arrays[axis.times][[1, -1]] for analysis in analyses])
        last = min(3 * max(constants), spans[:, 1].min())
        first = min(max(min(constants) / 10, spans[:, 0].max()), last / 10)
        times[axis.constant] = np.geomspace(first, last, _DECAY_POINTS[len(axes)]).tolist()
    return times


@dataclass(frozen=True)
class _Axis:
    name: str
    times: str

    @property
    def constant(self) -> str:
        return f"{self.name}_s"


_AXES = (_Axis("t1", "ti_s"), _Axis("t2", "bin_times_s"))


@dataclass(frozen=True)
class _Population:
    """Peaks taken together, so that it does not matter whether the fit split or joined them."""

    shares: Floats
    share_variances: Floats
    """Of ln(share)."""
    centres: Floats
    """Peaks × measured axes, as are `variances` and `widths`."""
    variances: Floats
    widths: Floats

    @classmethod
    def of(cls, peaks: Sequence[Peak]) -> _Population:
        axes = [axis.name for axis in _AXES if getattr(peaks[0], axis.constant) is not None]

        def table(field: str) -> Floats:
            return np.array([[getattr(p, f"{axis}_{field}") for axis in axes] for p in peaks])

        fractions = np.array([peak.fraction for peak in peaks])
        return cls(
            fractions / fractions.sum(),
            _variance(np.array([peak.fraction_interval for peak in peaks])),
            np.log(table("s")),
            _variance(table("interval_s")),
            table("log_width"),
        )

    @property
    def offsets(self) -> Floats:
        offsets: Floats = self.centres - self.shares @ self.centres
        return offsets

    def position(self) -> Features:
        moved = self.variances + self.share_variances[:, None] * self.offsets**2
        return self.shares @ self.centres, self.shares**2 @ moved

    def shape(self) -> Features:
        """The width on each axis. It is a higher moment, and several times less certain."""
        widths = np.sqrt(self.shares @ (self.widths**2 + self.offsets**2))
        return widths, 0.02**2 + 4 * self.position()[1]


def _variance(intervals: Floats) -> Floats:
    variance: Floats = (np.log(intervals[..., 1] / intervals[..., 0]) / (2 * 1.96)) ** 2
    return variance


def _slowness(peak: Peak) -> float:
    return (peak.t1_s or 1) * (peak.t2_s or 1)


def _sizeable(fit: Fit) -> list[Peak]:
    """Fastest first."""
    return sorted((peak for peak in fit.peaks if peak.fraction >= _SIZEABLE), key=_slowness)


def _cells(fit: Fit) -> _Population:
    if not (peaks := cell_peaks(fit)):
        raise UnlikeAnyError("The sample has no cell peak.")
    return _Population.of(sorted(peaks, key=_slowness, reverse=True))


def _both_cell_peaks(fit: Fit) -> Features:
    """The main peak's position, the other's share, and how far that pulls the centre away."""
    cells = _cells(fit)
    main = int(np.argmax(cells.shares >= _MAIN_SHARE))
    other = 1 - cells.shares[main]
    doubt = 0.02**2 + (other * (1 - other)) ** 2 * cells.share_variances.sum()
    values = [cells.centres[main], [other], cells.offsets[main]]
    variances = [cells.variances[main], [doubt], 0.02**2 + other * cells.position()[1]]
    return np.concatenate(values), np.concatenate(variances)


def _cell_shape(fit: Fit) -> Features:
    """A lone peak may hide a second one. Two peaks' errors cancel in their common width."""
    cells = _cells(fit)
    widths, _ = cells.shape()
    largest = cells.variances[cells.shares.argmax()]
    return widths, 0.02**2 + (12 if len(cells.shares) == 1 else 4) * largest


def _cell_breadth(fit: Fit) -> Features:
    """So coarse that only a further peak, or a very different one, stands out."""
    widths, _ = _cells(fit).shape()
    return np.array([np.linalg.norm(widths)]), np.array([0.12**2])


def _decay(analysis: Analysis[Fit], view: View) -> Features:
    """The share of the signal that has not yet relaxed at set times, on every axis."""
    remaining = analysis.arrays["amplitude"]
    if not (total := remaining.sum()):
        raise UnlikeAnyError("The measurement shows no signal.")
    for index, axis in enumerate(_AXES):
        if axis.constant in view.parameters:
            times_s = np.array(view.parameters[axis.constant])
            if (end_s := analysis.arrays[axis.times][-1]) < times_s[-1] / 2:
                raise InputError(
                    f"the model is for another protocol: it needs the signal up to "
                    f"{times_s[-1]:.3g} s, and this measurement ends at {end_s:.3g} s"
                )
            kernel = np.exp(-times_s[:, None] / analysis.arrays[axis.constant])
            remaining = remaining @ kernel.T if index else kernel @ remaining
    # The map rests on many echoes, so it is far more certain than any one of them.
    doubt = 0.3 / analysis.result.snr
    return remaining.ravel() / total, np.full(remaining.size, doubt**2)


_OF_FIT: dict[str, Callable[[Fit], Features]] = {
    "cell-position": lambda fit: _cells(fit).position(),
    "cell-shape": _cell_shape,
    "cell-peaks": _both_cell_peaks,
    "cell-breadth": _cell_breadth,
    "position": lambda fit: _Population.of(fit.peaks).position(),
    "shape": lambda fit: _Population.of(fit.peaks).shape(),
    "amplitude": lambda fit: (np.log([fit.amplitude]), np.array([0.3 / fit.snr]) ** 2),
}
