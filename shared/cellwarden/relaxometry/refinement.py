"""Fits a given number of components to the decays.

The data say little about a peak's width, skew and tilt, so these have broad priors rather than
fixed values. What remains unknown about them then widens the interval of the peak's position.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from cellwarden.arrays import Floats
from cellwarden.relaxometry import magnitude
from cellwarden.relaxometry.components import CENTRE, COLUMNS, LOG_AMPLITUDE, LOG_WIDTH, Signal
from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.survey import Survey

INVERSION_FACTORS = (0.5, 2.0)
TYPICAL = np.array([0, 0, 0, np.log(0.17), np.log(0.17), 0, 0, 0.2])
"""The prior's mean for each column of a component; amplitude and centre have no prior."""
_PRIOR_SPREAD = np.array([np.inf, np.inf, np.inf, 0.7, 0.7, 0.1, 0.1, 0.5])
_WIDTH_CORRELATION = 0.7
"""A population that is wide in T1 tends to be wide in T2."""
_LOW = np.array([-16, 0, 0, -5, -5, -0.3, -0.3, -2])
_HIGH = np.array([6, 0, 0, 0.3, 0.3, 0.3, 0.3, 2])
_LONGEST_STEP = np.array([1, 0.7, 0.7, 0.7, 0.7, 0.2, 0.2, 1])
_LOG_FLOOR_SPREAD = 0.5
_MAX_STEPS = 60
_SETTLED = 0.01
"""A change in χ² too small to matter."""


@dataclass(frozen=True)
class Mixture:
    """Components at the most probable values of their parameters."""

    parameters: Floats
    """The table of components row by row, then b, then the log of a magnitude's noise floor."""
    cost: float
    """χ² plus the priors' penalty."""
    signal: Floats
    """The signed, binned signal of the components."""
    residual: Floats
    jacobian: Floats
    """Free parameters × data, in units of the noise like `residual`."""
    free: np.ndarray
    covariance: Floats
    """Over all parameters; zero for those held fixed."""

    @property
    def table(self) -> Floats:
        return self.parameters[:-2].reshape(-1, COLUMNS)

    @property
    def amplitude(self) -> float:
        return float(np.exp(self.table[:, LOG_AMPLITUDE]).sum())

    @property
    def inversion_factor(self) -> float:
        return float(self.parameters[-2])

    @property
    def inversion_factor_error(self) -> float:
        return float(np.sqrt(self.covariance[-2, -2]))

    @property
    def floor(self) -> float:
        return float(np.exp(self.parameters[-1]))


class Refiner:
    """Levenberg–Marquardt within bounds, for one measurement."""

    def __init__(self, decays: Decays, survey: Survey, *, fits_inversion_factor: bool) -> None:
        self.decays = decays
        self.whiten = survey.noise.whiten
        self._log_floor = np.log(decays.floor or 1e-30)
        self._shared = np.array([survey.inversion_factor, self._log_floor])
        t1, t2 = decays.has_t1, decays.has_t2
        self._free = np.array([True, t1, t2, t1, t2, t1, t2, t1 and t2])
        if decays.is_sparse:
            self._free[LOG_WIDTH.start :] = False
        self._free_shared = np.array([t1 and fits_inversion_factor, bool(decays.floor)])
        correlation = np.eye(COLUMNS)
        correlation[LOG_WIDTH, LOG_WIDTH] += _WIDTH_CORRELATION * (t1 and t2) * (1 - np.eye(2))
        self._precision = np.linalg.inv(correlation) / np.outer(_PRIOR_SPREAD, _PRIOR_SPREAD)
        self._low, self._high = _LOW.copy(), _HIGH.copy()
        self._low[CENTRE] = np.log([survey.t1_s[0], survey.t2_s[0]])
        self._high[CENTRE] = np.log([survey.t1_s[-1], survey.t2_s[-1]])

    def fit(self, table: Floats, like: Mixture | None = None) -> Mixture:
        """Start from a table of components, and from another mixture's b and floor."""

        def spread_out(row: Floats, *shared: float) -> Floats:
            return np.append(np.tile(row, len(table)), shared)

        free = np.append(np.tile(self._free, len(table)), self._free_shared)
        low = spread_out(self._low, INVERSION_FACTORS[0], -np.inf)[free]
        high = spread_out(self._high, INVERSION_FACTORS[1], np.inf)[free]
        longest = spread_out(_LONGEST_STEP, 0.2, 1)[free]
        mean = spread_out(TYPICAL, 0, self._log_floor)[free]
        blocks = [self._precision] * len(table)
        precision = block_diag(*blocks, 0, _LOG_FLOOR_SPREAD**-2)[free][:, free]
        if self.decays.is_sparse:
            table = table.copy()
            table[:, LOG_WIDTH] = _LOW[LOG_WIDTH]
        parameters = np.append(table, self._shared if like is None else like.parameters[-2:])

        def evaluate(values: Floats) -> tuple[float, Signal, Floats]:
            parameters[free] = values
            signal, residual = self._residual(parameters)
            return residual @ residual + (values - mean) @ precision @ (values - mean), signal, residual

        values, damping, done = parameters[free].clip(low, high), 1e-4, False
        cost, signal, residual = evaluate(values)
        for remaining in range(_MAX_STEPS, -1, -1):
            parameters[free] = values
            jacobian = self._jacobian(signal, parameters[-1])[free]
            # The small term keeps a component that has faded away from making this singular.
            hessian = jacobian @ jacobian.T + precision + 1e-2 * np.eye(values.size)
            if done or not remaining:
                break
            descent = jacobian @ residual - precision @ (values - mean)
            loose = np.where(descent > 0, values < high, values > low)
            for _ in range(8):
                step = _step(hessian, descent, loose, damping, longest)
                trial = (values + step).clip(low, high)
                if (outcome := evaluate(trial))[0] < cost:
                    done = cost - outcome[0] < _SETTLED
                    values, (cost, signal, residual), damping = trial, outcome, damping / 8
                    break
                damping = max(damping * 8, 1e-1)
            else:
                done = True
        covariance = np.zeros((free.size, free.size))
        covariance[np.ix_(free, free)] = np.linalg.inv(hessian)
        return Mixture(parameters, cost, signal.values, residual, jacobian, free, covariance)

    def _residual(self, parameters: Floats) -> tuple[Signal, Floats]:
        signal = Signal.of(parameters[:-2].reshape(-1, COLUMNS), parameters[-2], self.decays)
        expected = signal.values
        if self.decays.floor is not None:
            expected = magnitude.expected_rms(expected, np.exp(parameters[-1]))
        return signal, self.whiten(self.decays.values - expected).ravel()

    def _jacobian(self, signal: Signal, log_floor: float) -> Floats:
        derivatives = signal.derivatives()
        by_floor = np.zeros_like(signal.values)
        if self.decays.floor is not None:
            rms = magnitude.expected_rms(signal.values, np.exp(log_floor))
            derivatives *= signal.values / rms
            by_floor = np.exp(log_floor) / (2 * rms)
        weighted = self.whiten(np.concatenate([derivatives, by_floor[None]]))
        return weighted.reshape(len(weighted), -1)


def _step(
    hessian: Floats, descent: Floats, loose: np.ndarray, damping: float, longest: Floats
) -> Floats:
    """A damped Newton step in the parameters that no bound holds, damped more until it is short."""
    step = np.zeros(descent.size)
    block, metric = hessian[loose][:, loose], np.diag(longest[loose] ** -2)
    while True:
        step[loose] = np.linalg.solve(block + damping * metric, descent[loose])
        if np.all(np.abs(step) <= longest):
            return step
        damping = max(damping * 4, 0.25)
