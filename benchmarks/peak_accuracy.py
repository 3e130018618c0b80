"""The refined peaks against plain centroids and the simulator's ground truth.

The seed is not one that was used while the fit was being developed.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cellwarden.relaxometry import Measurement, Options, Simulation, fit, invert, simulate
from cellwarden.relaxometry.basins import Hill, hills
from cellwarden.relaxometry.binning import Bins
from cellwarden.relaxometry.naming import CELL_T1_S, CELL_T2_S
from cellwarden.threads import one_blas_thread

SEED, PELLETS = 2027, 300
ALPHAS = 10 ** np.arange(0, 4.6, 0.5)


@dataclass(frozen=True)
class Trial:
    """Errors are in ln T1 and ln T2 of the cell peak."""

    error: np.ndarray
    covered: np.ndarray
    right_count: bool
    centroids: dict[str, np.ndarray]


def trial(snr, cell_peaks, with_centroids, index):
    pellet = simulate(
        Simulation(seed=SEED, snr=snr, cell_peaks=cell_peaks, samples_per_echo=1), index
    )
    measurement = Measurement.of(pellet.signal, pellet.ti_s, pellet.echo_times_s)
    result = fit(measurement).result
    cell = pellet.peaks[0]
    truth = np.log([cell.t1_s, cell.t2_s])

    def nearest(peaks, true):
        return min(peaks, key=lambda p: np.hypot(*np.log([p.t1_s / true.t1_s, p.t2_s / true.t2_s])))

    covered = []
    for true in (cell, pellet.peaks[-1]):
        peak = nearest(result.peaks, true)
        intervals = (peak.t1_interval_s, peak.t2_interval_s, peak.fraction_interval)
        values = (true.t1_s, true.t2_s, true.fraction)
        covered += [low <= x <= high for (low, high), x in zip(intervals, values, strict=True)]
    peak = nearest(result.peaks, cell)
    centroids = {}
    if with_centroids:
        paper = nearest(fit(measurement, Options(chain="paper")).result.peaks, cell)
        crop, hill = np.transpose([plain(pellet, alpha, truth) for alpha in ALPHAS], (1, 0, 2))
        centroids = {
            "centroid in the paper's crop, best α": crop,
            "centroid of the hill nearest the truth, best α": hill,
            "`centroid_*`, default chain": np.log([[peak.centroid_t1_s, peak.centroid_t2_s]])
            - truth,
            "`centroid_*`, paper's chain": np.log([[paper.centroid_t1_s, paper.centroid_t2_s]])
            - truth,
            "the least that any estimator can reach": bayes_limit(pellet)[None],
        }
    error = np.log([peak.t1_s, peak.t2_s]) - truth
    return Trial(error, np.array(covered), len(result.peaks) == len(pellet.peaks), centroids)


def plain(pellet, alpha, truth):
    """Two readings of "the plain centroid". Both are given the true inversion factor."""
    spectrum = invert(
        pellet.signal,
        pellet.ti_s,
        pellet.echo_times_s,
        alpha=alpha,
        inversion_factor=pellet.inversion_factor,
    )
    amplitude, t1_s, t2_s = spectrum.amplitude, spectrum.t1_s, spectrum.t2_s
    crop = Hill.of(amplitude * np.outer(t1_s <= CELL_T1_S[1], t2_s <= CELL_T2_S[1]), t1_s, t2_s)
    large = [h for h in hills(amplitude, t1_s, t2_s) if h.amplitude > 0.05 * amplitude.sum()]
    hill = min(large, key=lambda h: np.linalg.norm(h.centre - truth))
    return crop.centre - truth, hill.centre - truth


@one_blas_thread()
def bayes_limit(pellet, step=1e-4):
    """The mean absolute error of an estimator that knows the simulator's model and ranges.

    It is the linearised posterior, with each uniform range taken as a normal of equal variance.
    """
    bins = Bins.logarithmic(pellet.echo_times_s, 24)

    def signal(peak, factor=pellet.inversion_factor):
        return peak.decay(pellet.ti_s, bins.times_s, factor)

    slopes, ranges = [], []
    for peak, width_range in zip(pellet.peaks, (0.25, 0.15), strict=True):
        moves = [
            ({"t1_s": peak.t1_s * (1 + step)}, np.inf),
            ({"t2_s": peak.t2_s * (1 + step)}, np.inf),
        ]
        moves += [({"fraction": peak.fraction + step}, np.inf)]
        moves += [({"correlation": peak.correlation + step}, 0.7)]
        for nudge in np.eye(2) * step:
            moves += [({"log_widths": peak.log_widths + nudge}, width_range)]
            moves += [({"slants": peak.slants + nudge}, 12)]
        slopes += [signal(replace(peak, **move)) - signal(peak) for move, _ in moves]
        ranges += [span for _, span in moves]
    slopes.append(sum(signal(p, pellet.inversion_factor + step) - signal(p) for p in pellet.peaks))
    noise = np.abs(sum(map(signal, pellet.peaks))).max() / pellet.snr
    jacobian = (np.array(slopes) * bins.weights).reshape(len(slopes), -1) / step / noise
    covariance = np.linalg.inv(jacobian @ jacobian.T + np.diag(12 / np.square([*ranges, 0.23])))
    return np.sqrt(2 / np.pi * np.diag(covariance)[:2])


def main():
    with ProcessPoolExecutor() as pool:
        runs = {
            (snr, peaks): list(pool.map(partial(trial, snr, peaks, centroids), range(count)))
            for snr, peaks, centroids, count in [
                (20, 1, True, PELLETS),
                (60, 1, True, PELLETS),
                (200, 1, False, PELLETS),
                *((snr, 2, False, PELLETS // 3) for snr in (20, 60, 200)),
            ]
        }
    for snr in (20, 60):
        trials = runs[snr, 1]
        refined = np.abs([t.error for t in trials]).mean(axis=0)
        print(f"\n| SNR {snr}: the cell peak's mean error | T1 | T2 | refined over this |")
        print(f"|---|---|---|---|\n| refined | {refined[0]:.2%} | {refined[1]:.2%} | |")
        for name in trials[0].centroids:
            errors = np.abs([t.centroids[name] for t in trials]).mean(axis=0)
            best = errors[errors.sum(axis=1).argmin()]
            print(f"| {name} | {best[0]:.2%} | {best[1]:.2%} | {refined.sum() / best.sum():.2f} |")
    print("\n| SNR | cell peaks | right count | cell T1 | T2 | share | medium T1 | T2 | share |")
    print("|---" * 9 + "|")
    for (snr, peaks), trials in runs.items():
        shares = np.mean([[t.right_count, *t.covered] for t in trials], axis=0)
        print(f"| {snr} | {peaks} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")


if __name__ == "__main__":
    main()
