"""Synergy scores and the speed of fits, against the packages synergy, lmfit and SciPy.

python -m benchmarks.dose_peers [DATA]
"""

import csv
import sys
import time
import warnings
from pathlib import Path

import lmfit
import numpy as np
from scipy.optimize import curve_fit
from synergy.combination import HSA, Bliss, Loewe
from synergy.single import Hill

from cellwarden.dose import analyse_table, fit_curve, score_synergy
from cellwarden.dose.options import Options

MATRICES = {
    "mathews": ("conc_r", "conc_c", lambda response: response / 100),
    "ONEIL": ("conc1", "conc2", lambda response: 1 - response / 100),
}
DOSES = np.repeat(np.r_[0, np.geomspace(0.045, 100, 8)], 3)


def seconds(work, inputs):
    work(inputs[0])
    start = time.process_time()
    for one in inputs:
        work(one)
    return (time.process_time() - start) / len(inputs)


def peer_scores(a, b, surviving):
    """Each model's excess at every combination, from each cell's mean."""
    cells, index = np.unique(np.c_[a, b], axis=0, return_inverse=True)
    means = np.bincount(index, surviving) / np.bincount(index)
    hills = {f"drug{n}_model": Hill(Emax_bounds=(0, np.inf)) for n in (1, 2)}
    models = Bliss(), HSA(), Loewe(mode="delta_hsa", **hills)
    return [100 * model.fit(*cells.T.copy(), means)[cells.all(axis=1)] for model in models]


def synergy(data):
    for name, (first, second, surviving) in MATRICES.items():
        path = data / f"synergyfinder/{name}_screening_data.csv"
        rows = list(csv.DictReader(path.read_text().splitlines()))
        for pair in analyse_table(path, Options()).synergies:
            block = [row for row in rows if row["block_id"] == pair.group["block_id"]]
            a, b, y = (np.array([float(r[k]) for r in block]) for k in (first, second, "response"))
            matrix = a, b, surviving(y)
            print(pair.name)
            for (model, own), peer in zip(pair.scores.items(), peer_scores(*matrix), strict=True):
                worst = np.abs(np.ravel(own.excess) - peer).max()
                print(f"  {model:6}{own.score:9.3f}, peer{peer.mean():9.3f}; a cell by {worst:.2g}")
            own_s = seconds(lambda m: score_synergy(*m), [matrix] * 3)
            peer_s = seconds(lambda m: peer_scores(*m), [matrix] * 3)
            print(f"  {1e3 * own_s:.1f} ms, peer {1e3 * peer_s:.1f} ms with no intervals")


def hill(doses, log_ec50, slope, start, end):
    return end + (start - end) / (1 + (doses / np.exp(log_ec50)) ** slope)


def by_scipy(responses):
    return curve_fit(hill, DOSES, responses, [1, 1, responses.max(), responses.min()])[0]


def by_lmfit(responses):
    start = {"log_ec50": 1, "slope": 1, "start": responses.max(), "end": responses.min()}
    fit = lmfit.Model(hill).fit(responses, doses=DOSES, **start)
    return fit.conf_interval(p_names=["log_ec50"], sigmas=[0.95])


def by_synergy(responses):
    Hill().fit(DOSES, responses / 100, bootstrap_iterations=100, maxfev=5000)


def speed():
    rng = np.random.default_rng(0)
    sets = [
        rng.normal(hill(DOSES, rng.uniform(0, 2.3), rng.uniform(0.7, 2.7), 100, 10), 6)
        for _ in range(200)
    ]
    own_s = seconds(lambda responses: fit_curve(DOSES, responses), sets)
    print(f"Cellwarden, with a profile interval: {1e3 * own_s:.2f} ms a curve")
    for name, work, count in (
        ("lmfit, with a profile interval", by_lmfit, 20),
        ("synergy, with 100 bootstrap fits", by_synergy, 10),
        ("SciPy's curve_fit, with a covariance only", by_scipy, 200),
    ):
        peer_s = seconds(work, sets[:count])
        print(f"{name}: {1e3 * peer_s:.2f} ms, {peer_s / own_s:.1f} times as long")
    ratios = np.array(
        [
            fit_curve(DOSES, y).residual_sum_of_squares
            / ((hill(DOSES, *by_scipy(y)) - y) ** 2).sum()
            for y in sets
        ]
    )
    print(f"Sum of squares over SciPy's: {ratios.min():.7f} to {ratios.max():.7f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    synergy(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data/dose"))
    speed()
