"""The time-domain signal of a few smooth peaks, and its derivatives.

A component is a distribution over (ln T1, ln T2). Along each axis

    ln T = μ + σ·(z + g·(z² − 1)) / √(1 + 2g²),    z standard normal,

so μ is exactly the log of the geometric mean, σ the width and about 6g the skewness. The two z have
correlation ρ. Mehler's formula, E[f(z₁)h(z₂)] = Σ ρⁿ fₙ hₙ over Hermite coefficients, turns the
double integral into a short sum of products of single ones.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import hermite_e

from cellwarden.arrays import Floats
from cellwarden.relaxometry.decays import Decays

# The columns of a table of components. Each slice holds the T1 value, then the T2 value.
LOG_AMPLITUDE = 0
CENTRE = slice(1, 3)
SPREAD = slice(3, 5)
SKEW = slice(5, 7)
ATANH_CORRELATION = 7
COLUMNS = 8

_ORDERS = np.arange(5.0)
_NODES, _WEIGHTS = hermite_e.hermegauss(11)
_TO_HERMITE = (
    hermite_e.hermevander(_NODES, _ORDERS.size - 1)
    * (_WEIGHTS / _WEIGHTS.sum())[:, None]
    / np.sqrt([math.factorial(order) for order in range(_ORDERS.size)])
)
_KNEE = 0.05


def widths(table: Floats) -> Floats:
    """σ from its parameter, the spread: σ² = knee · sinh(spread).

    A narrow peak's signal is linear in σ², so a normal approximation holds there, right down to
    zero. For a wide one the spread grows like the logarithm, so that a prior cannot forbid it.
    """
    return np.sqrt(_KNEE * np.sinh(table[:, SPREAD]))


def spread(variance: Floats) -> Floats:
    """The parameter that gives σ² = `variance`."""
    return np.arcsinh(variance / _KNEE)


@dataclass(frozen=True)
class Signal:
    """The binned signal of some components, held as factors from which derivatives are cheap."""

    values: Floats
    _inversion_factor: float
    _recovery: Floats
    _decay: Floats
    _coupling: Floats
    _coupling_slope: Floats

    @classmethod
    def of(cls, table: Floats, inversion_factor: float, decays: Decays) -> Signal:
        width, skew = widths(table)[..., None], table[:, SKEW, None]
        norm = np.sqrt(1 + 2 * skew**2)
        offset = width * (_NODES + skew * (_NODES**2 - 1)) / norm
        by_skew = width * (_NODES**2 - 1) / norm - offset * 2 * skew / norm**2
        by_spread = offset / (2 * np.tanh(table[:, SPREAD, None]))
        constants = np.exp(table[:, CENTRE, None] + offset)
        # Components × axes × (μ, spread, g) × nodes × orders.
        chain = (
            np.stack([np.ones_like(offset), by_spread, by_skew], axis=2)[..., None] * _TO_HERMITE
        )

        ratio = decays.ti_s[:, None] / constants[:, None, 0]
        recovery = _coefficients(np.exp(-np.minimum(ratio, 200)), ratio, chain[:, 0])
        bins = decays.bins
        kernel = bins.decay(constants[:, 1].ravel()).reshape(bins.counts.size, -1, _NODES.size)
        ratio = bins.times_s[:, None] / constants[:, None, 1]
        decay = _coefficients(kernel.transpose(1, 0, 2), ratio, chain[:, 1]).transpose(0, 1, 3, 2)

        amplitude = np.exp(table[:, LOG_AMPLITUDE, None, None])
        rho = np.tanh(table[:, ATANH_CORRELATION, None, None])
        coupling = amplitude * rho**_ORDERS
        slope = amplitude * _ORDERS * rho ** np.maximum(_ORDERS - 1, 0) * (1 - rho**2)
        first = (_ORDERS == 0) - inversion_factor * recovery[:, 0]
        values = ((first * coupling) @ decay[:, 0]).sum(axis=0)
        return cls(values, inversion_factor, recovery, decay, coupling, slope)

    def derivatives(self) -> Floats:
        """By each entry of the table, row by row, and last by b: parameters × TI × bins."""
        count = len(self._coupling)
        first = (_ORDERS == 0) - self._inversion_factor * self._recovery[:, 0]
        coupled, decay = first * self._coupling, self._decay[:, 0]
        result = np.empty((count * COLUMNS + 1, *self.values.shape))
        table = result[:-1].reshape(count, COLUMNS, *self.values.shape)
        table[:, LOG_AMPLITUDE] = coupled @ decay
        by_t1 = -self._inversion_factor * self._recovery[:, 1:] * self._coupling[:, None]
        table[:, CENTRE.start : SKEW.stop : 2] = by_t1 @ decay[:, None]
        table[:, CENTRE.start + 1 : SKEW.stop : 2] = coupled[:, None] @ self._decay[:, 1:]
        table[:, ATANH_CORRELATION] = (first * self._coupling_slope) @ decay
        result[-1] = -((self._recovery[:, 0] * self._coupling) @ decay).sum(axis=0)
        return result


def _coefficients(kernel: Floats, ratio: Floats, chain: Floats) -> Floats:
    """Hermite coefficients of exp(−t/T), then of its three derivatives: components × 4 × t × n."""
    return np.concatenate([(kernel @ _TO_HERMITE)[:, None], (kernel * ratio)[:, None] @ chain], 1)
