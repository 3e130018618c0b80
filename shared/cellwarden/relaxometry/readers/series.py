"""Signals and times as a file gives them, before their unit and experiment are settled."""

from dataclasses import dataclass, replace

import numpy as np

from cellwarden.arrays import Floats, Numbers
from cellwarden.errors import InputError
from cellwarden.relaxometry.measurement import MAX_ECHOES_IN_ALL, MIN_POINTS, Measurement
from cellwarden.relaxometry.options import Experiment, ReadOptions
from cellwarden.relaxometry.readers.shape import echoes_run_down, experiment_of
from cellwarden.relaxometry.readers.units import unit_s

_RECENT_POINTS = 12


@dataclass(frozen=True)
class Axis:
    """Times, with whatever the file states about them."""

    times: Floats
    unit_s: float | None = None
    experiment: Experiment | None = None

    def seconds(self, options: ReadOptions, what: str = "times") -> Floats:
        with np.errstate(over="ignore"):
            return self.times * unit_s(self.unit_s, options, what)


@dataclass(frozen=True)
class Curve:
    """A decay or a recovery."""

    axis: Axis
    signal: Numbers

    def without_cut_number(self) -> Curve:
        """A file cut within its last number, as 1.2e-05 to 1.2, ends on a leap no curve makes."""
        steps = np.abs(np.diff(self.signal[-_RECENT_POINTS:]))
        if steps.size < MIN_POINTS or not steps[-1] > 5 * steps[:-1].max():
            return self
        return replace(self, signal=np.append(self.signal[:-1], np.nan))

    def measurement(self, options: ReadOptions) -> Measurement:
        times_s = self.axis.seconds(options)
        experiment = self.axis.experiment or options.experiment
        experiment = experiment or experiment_of(times_s, self.signal)
        if experiment == "ir":
            return Measurement.of(self.signal, ti_s=times_s)
        # A fault in the data is named first, since no option would help with it.
        decay = Measurement.of(self.signal, echo_times_s=times_s)
        if experiment is None:
            raise InputError(
                "neither its header nor its shape tells whether the curve is a decay or a "
                "recovery; say which with --experiment cpmg|ir"
            )
        return decay


@dataclass(frozen=True)
class Map:
    """An IR-CPMG matrix, either way round."""

    down: Axis
    across: Axis
    signal: Numbers

    @classmethod
    def of_points(cls, first: Axis, second: Axis, signal: Numbers) -> Map:
        """From a row for each pair of times, in any order."""
        if not (np.isfinite(first.times).all() and np.isfinite(second.times).all()):
            raise InputError("a row lacks one of its two times, so the file may be cut short")
        down, rows = np.unique(first.times, return_inverse=True)
        across, columns = np.unique(second.times, return_inverse=True)
        if down.size * across.size > min(MIN_POINTS * signal.size, MAX_ECHOES_IN_ALL):
            raise InputError("the echo times differ from one inversion time to the next")
        if np.bincount(rows * across.size + columns).max() > 1:
            raise InputError(
                "a pair of inversion time and echo time occurs twice; "
                "add a column named sample that tells the measurements apart"
            )
        matrix = np.full((down.size, across.size), np.nan, signal.dtype)
        matrix[rows, columns] = signal
        return cls(
            Axis(down, first.unit_s, first.experiment),
            Axis(across, second.unit_s, second.experiment),
            matrix,
        )

    @property
    def echoes_run_down(self) -> bool:
        if self.down.experiment != self.across.experiment:
            return self.down.experiment == "cpmg" or self.across.experiment == "ir"
        return echoes_run_down(self.down.times, self.across.times, self.signal)

    def measurement(self, options: ReadOptions) -> Measurement:
        recovery, decay, signal = self.down, self.across, self.signal
        if self.echoes_run_down:
            recovery, decay, signal = decay, recovery, signal.T
        ti_s = recovery.seconds(options, "inversion times")
        return Measurement.of(signal, ti_s, decay.seconds(options, "echo times"))


def as_complex(real: Numbers, imaginary: Numbers) -> Numbers:
    """Two parts as one array. Arithmetic would warn about any infinite value."""
    signal = real.astype(np.result_type(real, np.complex64))
    signal.imag = imaginary
    return signal
