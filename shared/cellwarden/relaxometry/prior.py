"""What is expected of a peak's shape before its data are seen.

The data say little about a peak's width, skew and tilt. Fixing them would bias its position and
leaving them free would make it noisy, so they get broad priors. What remains unknown about them
then widens the position's interval. Amplitude and position have no prior.
"""

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.relaxometry.components import ATANH_CORRELATION, COLUMNS, SKEW, SPREAD

TYPICAL = np.array([0, 0, 0, 0.55, 0.55, 0, 0, 0.2])
"""The most probable row of a table of components: a width of 0.17, tilted a little."""
_MEAN_SPREAD_SD = 0.62
_SPREAD_DIFFERENCE_SD = 0.55
"""A population that is wide in T1 is wide in T2; a peak wide in one alone is likely two."""
_SKEW_SD = 0.08
_CORRELATION_SD = 0.5


class Prior:
    """Deviations from the typical shape in standard units, whose squares add to χ²."""

    def __init__(self, *, has_t1: bool, has_t2: bool) -> None:
        measured = np.array([has_t1, has_t2])
        self._rows = np.zeros((5, COLUMNS))
        self._rows[0, SPREAD] = measured / measured.sum() / _MEAN_SPREAD_SD
        self._rows[1, SPREAD] = np.array([1, -1]) * measured.all() / _SPREAD_DIFFERENCE_SD
        self._rows[2:4, SKEW] = np.diag(measured) / _SKEW_SD
        self._rows[4, ATANH_CORRELATION] = measured.all() / _CORRELATION_SD

    def deviations(self, table: Floats) -> Floats:
        deviations: Floats = (table - TYPICAL) @ self._rows.T
        # A heavy tail lets a truly wide distribution stay one peak, and not a row of narrow ones.
        deviations[:, 0] = np.arcsinh(deviations[:, 0])
        return deviations.ravel()

    def derivatives(self, table: Floats) -> Floats:
        """Entries of the table, row by row × deviations."""
        count = len(table)
        slopes = np.ones((count, len(self._rows)))
        slopes[:, 0] = 1 / np.hypot(1, (table - TYPICAL) @ self._rows[0])
        blocks = np.einsum("kl,kd,dc->kcld", np.eye(count), slopes, self._rows)
        derivatives: Floats = blocks.reshape(table.size, -1)
        return derivatives
