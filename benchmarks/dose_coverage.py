"""How often the 95% intervals hold the planted value, on simulated data.

python -m benchmarks.dose_coverage [REPEATS] [SEED]
"""

import sys
from dataclasses import dataclass

import numpy as np

from cellwarden.dose import fit_curve, score_synergy, z_prime


@dataclass(frozen=True)
class Case:
    doses: int = 8
    replicates: int = 3
    noise: float = 6
    scatter: str = "even"
    ec50: tuple[float, float] = (1, 10)
    """The top dose is 100."""
    span: float = 90
    dose_error: float = 0


CURVES = {
    "8 doses × 3": Case(),
    "8 doses × 10": Case(replicates=10),
    "8 doses × 1": Case(replicates=1),
    "5 doses × 2": Case(doses=5, replicates=2),
    "5 doses × 1": Case(doses=5, replicates=1, noise=3),
    "noise of 15%": Case(noise=15),
    "scatter in proportion": Case(noise=12, scatter="proportional"),
    "scatter largest on the slope": Case(noise=12, scatter="slope"),
    "the same, 8 doses × 10": Case(replicates=10, noise=12, scatter="slope"),
    "heavy tails": Case(scatter="tails"),
    "each solution 10% off, × 10": Case(replicates=10, dose_error=0.1),
    "EC50 near the top dose": Case(ec50=(20, 50)),
    "EC50 3 to 10× the top dose": Case(ec50=(300, 1000)),
    "no effect": Case(span=0),
}


def curve(case, rng):
    """Whether an EC50 was given, whether its interval held, and the interval's fold width."""
    levels = np.r_[0, np.geomspace(0.045, 100, case.doses)]
    ec50, hill = np.exp(rng.uniform(*np.log(case.ec50))), np.exp(rng.uniform(-0.3, 1))
    given = np.repeat(levels * rng.lognormal(0, case.dose_error, len(levels)), case.replicates)
    share = given**hill / (given**hill + ec50**hill)
    mean = 100 - case.span * share
    relative = {"proportional": mean / 100, "slope": 0.25 + 3 * share * (1 - share)}
    draws = rng.standard_t(3, len(mean)) / 3**0.5 if case.scatter == "tails" else None
    draws = rng.standard_normal(len(mean)) if draws is None else draws
    responses = mean + case.noise * relative.get(case.scatter, 1) * draws
    found = fit_curve(np.repeat(levels, case.replicates), responses).ec50_interval
    return (1, found[0] <= ec50 <= found[1], found[1] / found[0]) if found else (0, 0, np.nan)


def matrix(model, rng):
    """Whether the interval holds 0 for two drugs that follow that model exactly."""
    levels = np.r_[0, np.geomspace(0.1, 10, 5)]
    a, b = (np.repeat(x.ravel(), 3) for x in np.meshgrid(levels, levels))
    ec50s, hill = np.exp(rng.uniform(-0.7, 0.7, 2)), rng.uniform(0.8, 2)
    one, other = 1 / (1 + (a / ec50s[0]) ** hill), 1 / (1 + (b / ec50s[1]) ** hill)
    truth = {
        "bliss": one * other,
        "hsa": np.minimum(one, other),
        "loewe": 1 / (1 + (a / ec50s[0] + b / ec50s[1]) ** hill),
    }[model]
    measured = truth + rng.normal(0, 0.03 + 0.05 * truth)
    low, high = getattr(score_synergy(a, b, measured / measured[:3].mean()), model).interval
    return low <= 0 <= high


def plate(rng):
    low, high = z_prime(rng.normal(100, 8, 8), rng.normal(10, 4, 6)).interval
    return low <= 1 - 3 * 12 / 90 <= high


def main(repeats=1000, seed=1):
    rng = np.random.default_rng(seed)
    print(f"{'case':32}{'EC50 given':>11}{'held':>8}{'median fold width':>19}")
    for name, case in CURVES.items():
        given, held, widths = np.array([curve(case, rng) for _ in range(repeats)], float).T
        rest = f"{held.sum() / given.sum():8.1%}{np.nanmedian(widths):19.2f}" if given.any() else ""
        print(f"{name:32}{given.mean():11.1%}{rest}", flush=True)
    for model in ("bliss", "hsa", "loewe"):
        print(f"{model:43}{np.mean([matrix(model, rng) for _ in range(repeats // 3)]):8.1%}")
    print(f"{'Z′ of 8 and 6 controls':43}{np.mean([plate(rng) for _ in range(repeats)]):8.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
