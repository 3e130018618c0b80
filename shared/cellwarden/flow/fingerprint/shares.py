"""The mixture of classes that best explains how a run's particles fall into the bins.

Counting labels is biased: 3% of errors turn a culture with no dead cell into one with 3%. Here the
run's histogram is matched to a mixture of the classes' own, errors included.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import stdtrit

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.flow.fingerprint.card import Calibration, Fingerprints
from cellwarden.flow.fingerprint.placing import BINS_IN_A_CLASS

_Z_95 = 1.96
_ERROR_DOUBT = 0.2
"""How much the network's error rates may differ in a new run, as a standard deviation."""
_UNTRIED_DOUBT = 0.06
"""The share of a class that another run may read as other classes, if no second run was seen."""
_FEW_CELLS = 100
_WIDE = 0.3


@dataclass(frozen=True)
class Shares:
    fractions: dict[str, float]
    """Of the recognised particles."""
    intervals: dict[str, tuple[float, float]]
    """95%, for the sample from which the run was drawn."""
    warnings: tuple[str, ...]


class Mixture:
    """The classes' histograms, unmixed from those of the pools."""

    def __init__(self, calibration: Calibration) -> None:
        pools = calibration.pools
        counts = np.array([pool.counts for pool in pools], float)
        sizes = counts.sum(axis=1, keepdims=True)
        self._effective = np.array([pool.effective for pool in pools])
        self._groups = np.array([pool.groups for pool in pools])
        self._drifts = np.array([pool.drifts for pool in pools])
        root = np.sqrt(self._effective)
        compositions = np.array([pool.composition for pool in pools])
        self._unmixing = np.linalg.pinv(compositions * root[:, None]) * root
        self.histograms: Floats = self._unmixing @ (counts / np.maximum(sizes, 1))
        """Classes × bins. Clipping a small negative value would bias the shares."""
        # A bin that happens to be empty is not known to be so.
        self._smoothed = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)

    def fit(self, counts: Numbers) -> tuple[Floats, Floats, Floats]:
        """The shares, the linear map from a histogram to them, and their variances.

        Generalised least squares leans on the bins that neither chance nor drift moves much.
        """
        total, count = counts.sum(), len(self.histograms)
        shares = np.full(count, 1 / count)
        for _ in range(4):
            covariance = self._covariance(shares, total)
            whitening = np.linalg.inv(np.linalg.cholesky(covariance))
            # The last row holds the sum at 1.
            firm = 1e3 * np.abs(whitening).max()
            design = np.vstack([whitening @ self.histograms.T, np.full(count, firm)])
            shares, _ = nnls(
                design, np.append(whitening @ counts / total, firm), maxiter=100 * count
            )
            shares /= shares.sum()
        inverse = np.linalg.pinv(design)
        linear = inverse[:, :-1] @ whitening + inverse[:, -1:] * firm
        centred = linear - shares[:, None]
        return shares, linear, np.einsum("kb,bc,kc->k", centred, covariance, centred)

    def _covariance(self, shares: Floats, total: int) -> Floats:
        """Of the run's histogram about the mixture's: from the run, and from each pool."""
        pools = shares @ self._unmixing
        expected = np.maximum(shares @ self.histograms, 0) + 0.5 / (
            total + self.histograms.shape[1]
        )
        chance = expected / total + (pools**2 / self._effective) @ self._smoothed
        of_run = np.tensordot(pools, self._drifts, 1)
        of_pools = np.concatenate((pools / np.sqrt(self._groups))[:, None, None] * self._drifts)
        covariance: Floats = np.diag(chance) + of_run.T @ of_run + of_pools.T @ of_pools
        return covariance

    def mistaken(self, shares: Floats, linear: Floats) -> Floats:
        """The variance of each share if every error rate were in doubt by its own size."""
        count = len(shares)
        rates = np.maximum(self.histograms, 0).reshape(count, count, BINS_IN_A_CLASS)
        read = np.einsum("ktb,stb->kts", rates, linear.reshape(count, count, BINS_IN_A_CLASS))
        moves = read - rates.sum(axis=2)[..., None] * np.eye(count)[:, None]
        moves[np.arange(count), np.arange(count)] = 0
        variances: Floats = shares**2 @ (moves**2).sum(axis=1)
        return variances


def histogram(bins: Ints, classes: int) -> Ints:
    return np.bincount(bins[bins >= 0], minlength=classes * BINS_IN_A_CLASS)


def estimate(fingerprints: Fingerprints, bins: Ints) -> Shares | None:
    """None if no particle was recognised."""
    names, calibration = fingerprints.classes, fingerprints.calibration
    counts = histogram(bins, len(names))
    if not (total := int(counts.sum())):
        return None
    mixture = Mixture(calibration)
    shares, linear, variances = mixture.fit(counts)
    between = np.array(calibration.run_variance)
    between *= (stdtrit(max(calibration.runs, 2), 0.975) / _Z_95) ** 2
    variances += np.maximum(between, _ERROR_DOUBT**2 * mixture.mistaken(shares, linear))
    if not calibration.runs and all(pool.groups == 1 for pool in calibration.pools):
        others = (shares @ shares - shares**2) / (len(shares) - 1)
        variances += _UNTRIED_DOUBT**2 * (shares**2 + others)
    low, high = _interval(shares, variances, total)
    warnings = []
    if total < _FEW_CELLS:
        warnings.append(f"The shares rest on only {total} recognised particles.")
    elif (high - low).max() > _WIDE:
        warnings.append("The model tells these classes apart poorly, so the intervals are wide.")
    return Shares(
        dict(zip(names, shares.tolist(), strict=True)),
        dict(zip(names, zip(low.tolist(), high.tolist(), strict=True), strict=True)),
        tuple(warnings),
    )


def _interval(shares: Floats, variances: Floats, total: int) -> tuple[Floats, Floats]:
    """Wilson's, which holds near 0 and 1, widened in quadrature by what is not sampling."""
    binomial, pull = shares * (1 - shares) / total, _Z_95**2 / total
    shift = (0.5 - shares) * pull / (1 + pull)
    reach = _Z_95 * np.sqrt(binomial + pull / total / 4) / (1 + pull)
    more = _Z_95 * np.sqrt(np.maximum(variances - binomial, 0))
    low, high = shares - np.hypot(reach - shift, more), shares + np.hypot(reach + shift, more)
    return low.clip(0, 1), high.clip(0, 1)
