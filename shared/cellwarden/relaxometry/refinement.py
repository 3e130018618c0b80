"""Fits a given number of components to the decays."""

from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry import background
from cellwarden.relaxometry.components import CENTRE, COLUMNS, LOG_AMPLITUDE, SPREAD, Signal
from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.prior import Prior
from cellwarden.relaxometry.survey import Survey

INVERSION_FACTORS = (0.5, 2.0)
_LOW = np.array([-16, 0, 0, 0.002, 0.002, -0.3, -0.3, -2])
_HIGH = np.array([6, 0, 0, 4.3, 4.3, 0.3, 0.3, 2])
_LONGEST_STEP = np.array([1, 0.7, 0.7, 1, 1, 0.2, 0.2, 1])
_MAX_STEPS = 60
_SETTLED = 0.01
"""A change in χ² too small to matter."""


@dataclass(frozen=True)
class Mixture:
    """Components at the most probable values of their parameters."""

    parameters: Floats
    """The table of components row by row, then b, then the background's parameter."""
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
        return _table(self.parameters)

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
    def background(self) -> float:
        return float(self.parameters[-1])

    @property
    def background_error(self) -> float:
        return float(np.sqrt(self.covariance[-1, -1]))


@dataclass(frozen=True)
class _Point:
    parameters: Floats
    signal: Signal
    residual: Floats
    deviations: Floats
    cost: float


class Refiner:
    """Levenberg–Marquardt within bounds, for one measurement."""

    def __init__(self, decays: Decays, survey: Survey, *, fits_inversion_factor: bool) -> None:
        self.decays = decays
        self.whiten = survey.noise.whiten
        self.background = background.of(decays)
        self._shared = np.array([survey.inversion_factor, self.background.start])
        t1, t2 = decays.has_t1, decays.has_t2
        self._free = np.array([True, t1, t2, t1, t2, t1, t2, t1 and t2])
        if decays.is_sparse:
            self._free[SPREAD.start :] = False
        self._free_shared = np.array([t1 and fits_inversion_factor, self.background.is_free])
        self._prior = Prior(has_t1=t1, has_t2=t2)
        self._low, self._high = _LOW.copy(), _HIGH.copy()
        self._low[CENTRE] = np.log([survey.t1_s[0], survey.t2_s[0]])
        self._high[CENTRE] = np.log([survey.t1_s[-1], survey.t2_s[-1]])

    def fit(self, table: Floats, like: Mixture | None = None) -> Mixture:
        """Start from a table of components, and from another mixture's b and background."""

        def for_all(row: Floats, *shared: float) -> Floats:
            return np.append(np.tile(row, len(table)), shared)

        free = np.append(np.tile(self._free, len(table)), self._free_shared)
        low = for_all(self._low, INVERSION_FACTORS[0], -np.inf)[free]
        high = for_all(self._high, INVERSION_FACTORS[1], self.background.most)[free]
        longest = for_all(_LONGEST_STEP, 0.2, 1)[free]
        parameters = np.append(table, self._shared if like is None else like.parameters[-2:])
        parameters[free] = parameters[free].clip(low, high)
        if self.decays.is_sparse:
            _table(parameters)[:, SPREAD] = _LOW[SPREAD]

        point, damping, done = self._evaluate(parameters), 1e-4, False
        for remaining in range(_MAX_STEPS, -1, -1):
            jacobian, by_prior = (part[free] for part in self._derivatives(point))
            # The small term keeps a component that has faded away from making this singular.
            hessian = jacobian @ jacobian.T + by_prior @ by_prior.T + 1e-2 * np.eye(free.sum())
            if done or not remaining:
                break
            values = point.parameters[free]
            descent = jacobian @ point.residual - by_prior @ point.deviations
            loose = np.where(descent > 0, values < high, values > low)
            done = True
            for _ in range(8):
                step = _step(hessian, descent, loose, damping, longest)
                parameters = point.parameters.copy()
                parameters[free] = (values + step).clip(low, high)
                if (trial := self._evaluate(parameters)).cost < point.cost:
                    point, damping, done = trial, damping / 8, point.cost - trial.cost < _SETTLED
                    break
                damping = max(damping * 8, 1e-1)
        covariance = np.zeros((free.size, free.size))
        covariance[np.ix_(free, free)] = np.linalg.inv(hessian)
        signal, residual = point.signal.values, point.residual
        return Mixture(point.parameters, point.cost, signal, residual, jacobian, free, covariance)

    def _evaluate(self, parameters: Floats) -> _Point:
        signal = Signal.of(_table(parameters), parameters[-2], self.decays)
        expected = self.background.expected(signal.values, parameters[-1])
        residual = self.whiten(self.decays.values - expected).ravel()
        of_background, _ = self.background.deviation(parameters[-1])
        deviations = np.append(self._prior.deviations(_table(parameters)), of_background)
        cost = float(residual @ residual + deviations @ deviations)
        return _Point(parameters, signal, residual, deviations, cost)

    def _derivatives(self, point: _Point) -> tuple[Floats, Floats]:
        """Of the whitened model and of the prior's deviations, by every parameter."""
        signal, level = point.signal, point.parameters[-1]
        by_signal, by_level = self.background.slopes(signal.values, level)
        of_model = self.whiten(np.concatenate([signal.derivatives() * by_signal, by_level[None]]))
        of_prior = np.zeros((point.parameters.size, point.deviations.size))
        of_prior[:-2, :-1] = self._prior.derivatives(_table(point.parameters))
        _, of_prior[-1, -1] = self.background.deviation(level)
        return of_model.reshape(len(of_model), -1), of_prior


def _table(parameters: Floats) -> Floats:
    return parameters[:-2].reshape(-1, COLUMNS)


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
