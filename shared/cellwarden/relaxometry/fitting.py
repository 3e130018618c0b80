"""The whole automatic fit of one measurement."""

import numpy as np

from cellwarden.arrays import Floats
from cellwarden.assay import Analysis
from cellwarden.relaxometry import cautions
from cellwarden.relaxometry.decays import Decays
from cellwarden.relaxometry.explanation import explain
from cellwarden.relaxometry.inversion import Spectrum
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.naming import name_peaks
from cellwarden.relaxometry.options import Options
from cellwarden.relaxometry.paper import paper_map
from cellwarden.relaxometry.peaks import describe, logmeans
from cellwarden.relaxometry.result import Fit
from cellwarden.threads import one_blas_thread

_Z_95 = 1.96


@one_blas_thread()
def fit(measurement: Measurement, options: Options | None = None) -> Analysis[Fit]:
    """Find a measurement's map and peaks, with nothing to tune.

    The analysis's arrays are the map (`amplitude` over `t1_s` × `t2_s`) and the binned decays
    (`data` and `model` over `ti_s` × `bin_times_s`, with `bin_echoes` and `noise`). The times of an
    axis that was not measured are left out.
    """
    options = options or Options()
    found = explain(measurement, options.inversion_factor)
    decays, measurement = found.decays, found.decays.measurement
    grid, signed, factor, mixture = found.grid, found.signed, found.inversion_factor, found.mixture
    problem = grid.problem(signed, factor)
    if options.chain == "paper":
        amplitude, alpha = paper_map(found, options.alpha)
    else:
        alpha = options.alpha or found.alpha
        amplitude = problem.optimum(alpha).amplitude
    model = problem.predict(amplitude) / decays.bins.weights
    if mixture and decays.is_sparse:
        model = mixture.signal
    spectrum = Spectrum.on(grid, decays, amplitude, alpha, factor)

    peaks = describe(mixture, spectrum, found.noise.quantile(_Z_95)) if mixture else []
    if options.sample != "other":
        peaks = name_peaks(peaks, known_to_be_cells=options.sample == "cells")
    residual_to_noise = _residual(decays, signed, model) / found.noise.per_echo
    inversion_factor = spectrum.inversion_factor if peaks else None
    logmean_t1_s = logmean_t2_s = None
    if mixture and decays.is_sparse:
        logmean_t1_s, logmean_t2_s = peaks[0].t1_s, peaks[0].t2_s
    elif mixture:
        # Where the fit misses the data, what lies outside the peaks may be more than noise.
        whole = residual_to_noise > cautions.MISFIT
        logmean_t1_s, logmean_t2_s = logmeans(mixture, spectrum, whole=whole)
    result = Fit(
        simulated=measurement.simulated,
        echo_spacing_s=float(np.median(np.diff(decays.echo_times_s))) if decays.has_t2 else None,
        alpha=alpha,
        inversion_factor=inversion_factor,
        snr=float(np.abs(model).max() / found.noise.per_echo),
        residual_to_noise=residual_to_noise,
        amplitude=mixture.amplitude * decays.scale if mixture else 0,
        logmean_t1_s=logmean_t1_s,
        logmean_t2_s=logmean_t2_s,
        peaks=tuple(peaks),
        warnings=(
            *cautions.about_data(decays),
            *cautions.about_fit(found, residual_to_noise),
            *cautions.about_peaks(measurement, peaks),
        ),
    )
    arrays = {
        "amplitude": spectrum.amplitude,
        "t1_s": spectrum.t1_s,
        "t2_s": spectrum.t2_s,
        "data": signed * decays.scale,
        "model": model * decays.scale,
        "ti_s": measurement.ti_s,
        "bin_times_s": decays.bins.times_s if decays.has_t2 else None,
        "bin_echoes": decays.bins.counts,
        "noise": np.array(found.noise.per_echo * decays.scale),
    }
    return Analysis(result, {name: array for name, array in arrays.items() if array is not None})


def _residual(decays: Decays, signed: Floats, model: Floats) -> float:
    """The root mean square over all echoes: the bins' misfit plus the scatter within them."""
    squares = np.sum((signed - model) ** 2 * decays.bins.counts) + decays.scatter.sum()
    return float(np.sqrt(squares / (signed.size + decays.scatter_dof.sum())))
