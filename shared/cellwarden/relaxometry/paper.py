"""The paper's way to a map: 256 bins, normalise, denoise by PCA, invert in T1, transform."""

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.errors import InputError
from cellwarden.relaxometry.binning import Bins
from cellwarden.relaxometry.explanation import Explanation
from cellwarden.relaxometry.solver import Factor, Problem
from cellwarden.relaxometry.survey import choose_alpha

_BINS = 256


def paper_map(found: Explanation, alpha: float | None) -> tuple[Floats, float]:
    """The map in units of `decays.scale`, and its α.

    The paper names the steps and no settings. Here PCA keeps what stands above the noise (Gavish
    and Donoho, 2014), and α is chosen as in the default chain. Bins are not weighted.
    """
    decays, grid = found.decays, found.grid
    if not (decays.has_t1 and decays.has_t2) or decays.floor is not None:
        raise InputError("the paper's chain needs a T1–T2 measurement that has kept its sign")
    bins = Bins.starting_at(decays.echo_times_s, _starts(decays.echo_times_s.size))
    binned = bins.mean(decays.echoes)
    largest = np.abs(binned).max()
    denoised = _denoise(binned / largest)
    # Taking each train from the most recovered one turns the recovery into a decay.
    first = Factor.of(found.inversion_factor * (grid.recovery - grid.recovery[-1]))
    problem = Problem(denoised[-1] - denoised, first, Factor.of(bins.decay(grid.t2_s)))
    if alpha is None:
        coarse = problem.coarse()
        path = list(coarse.descend(coarse.largest_gain * 1e-10))
        alpha = choose_alpha(coarse, path, found.noise.overall / largest)
    return problem.optimum(alpha).amplitude * largest, alpha


def _starts(echoes: int) -> np.ndarray:
    """Logarithmic bins, but none narrower than one echo."""
    count = min(_BINS, echoes)
    geometric = np.geomspace(1, echoes + 1, count + 1)[:-1].astype(np.intp) - 1
    return np.maximum(geometric, np.arange(count))


def _denoise(values: Floats) -> Floats:
    mean = values.mean(axis=0)
    left, singular, right = np.linalg.svd(values - mean, full_matrices=False)
    aspect = min(values.shape) / max(values.shape)
    threshold = np.polyval([0.56, -0.95, 1.82, 1.43], aspect) * np.median(singular)
    rank = max(1, np.count_nonzero(singular > threshold))
    denoised: Floats = mean + left[:, :rank] * singular[:rank] @ right[:rank]
    return denoised
