"""The flow monitor's false alarms and catches, on simulated runs and on real particles.

The seeds here were not used to develop the monitor, and neither was yeast nor any real particle.
"""

import argparse
import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from scipy.stats import chi2_contingency
from sklearn.cluster import KMeans

from benchmarks.flow_crops import real
from cellwarden.flow import simulator
from cellwarden.flow.monitor.checking import Checker
from cellwarden.flow.monitor.training import train
from cellwarden.flow.particles import Particles

SEED = 60_606
PARTICLES = 2000
ADMIXTURE = 0.05
GROSS_RUNS = 25


def dying(mix, kind):
    """Half of the cells live."""
    lost = mix["live"] - sum(mix[cell] for cell in simulator.CELLS) / 2
    return mix | {"live": mix["live"] - lost, kind: mix[kind] + lost}


GROSS = {
    "50% live, the rest dead": lambda mix, usual: (dying(mix, "dead"), usual),
    "50% live, the rest apoptotic": lambda mix, usual: (dying(mix, "apoptotic"), usual),
    "focus +12 µm": lambda mix, usual: (mix, replace(usual, focus_um=12)),
    "focus −12 µm": lambda mix, usual: (mix, replace(usual, focus_um=-12)),
    "lamp at 60%": lambda mix, usual: (mix, replace(usual, brightness=105)),
}


class Bench:
    """A monitor, and beside it the naive test: χ² on 32 parts of the same map, at the same 2%,
    with the references pooled as if particles were all that varied."""

    def __init__(self, references):
        start = time.process_time()
        named = [(str(index), run) for index, run in enumerate(references)]
        monitor, onnx = train(named, seed=SEED, progress=lambda *_: None)
        self.title = (
            f"{len(references)} references of {len(references[0]):,} particles: "
            f"trained in {time.process_time() - start:.0f} CPU s; "
            f"card {len(monitor.model_dump_json()) / 1e3:.0f} kB, ONNX {len(onnx) / 1e3:.0f} kB"
        )
        self.checker, self.rows, self.costs_us = Checker(monitor, onnx), defaultdict(list), []
        points = np.concatenate([self.checker.check(run).points for run in references])
        self.parts = KMeans(32, random_state=0).fit(points)
        self.pooled = np.bincount(self.parts.labels_)

    def test(self, name, run, foreign=None):
        """`foreign` takes the place of the run's first particles."""
        if foreign:
            run = Particles.joined([foreign, run[len(foreign) :]])
        start = time.process_time()
        checked = self.checker.check(run)
        if len(run) == PARTICLES:
            self.costs_us.append(1e6 * (time.process_time() - start) / len(run))
        counts = np.bincount(self.parts.predict(checked.points), minlength=len(self.pooled))
        naive = chi2_contingency([counts, self.pooled]).pvalue < 0.02
        shown = checked.explaining[:40] < len(foreign) if foreign else []
        self.rows[name].append((checked.drift.cause, naive, shown))

    def report(self):
        print(self.title)
        print("| Runs | Count | Alerts | Naive test | Causes | Foreign among the first 40 shown |")
        print("|---|---|---|---|---|---|")
        for name, rows in self.rows.items():
            causes, naive, shown = zip(*rows, strict=True)
            told, shown = Counter(filter(None, causes)), np.concatenate(shown)
            listed = ", ".join(f"{cause} {count}" for cause, count in told.most_common())
            right = f"{shown.mean():.0%}" if len(shown) else ""
            alerts = f"{told.total() / len(rows):.1%} | {np.mean(naive):.1%}"
            print(f"| {name} | {len(rows)} | {alerts} | {listed} | {right} |")
        if self.costs_us:
            print(f"A check takes {np.median(self.costs_us):.0f} µs a particle.")
        print(flush=True)


def draw(rng, change=lambda *usual: usual):
    mix, conditions = change(simulator.usual_mix(rng), simulator.usual_conditions(rng))
    return simulator.particles(mix, PARTICLES, rng, conditions)[0], conditions


def on_simulated(runs, other_sets):
    """Each usual run is tested as it is, and again with each foreign kind in its own light."""
    rng = np.random.default_rng(SEED)
    main = Bench([draw(rng)[0] for _ in range(20)])
    others = []
    for index, count in enumerate(other_sets):
        own = np.random.default_rng([SEED, index + 1])
        others.append(Bench([draw(own)[0] for _ in range(count)]))
    for index in range(runs):
        run, conditions = draw(rng)
        for bench in (main, *others):
            bench.test("usual", run)
        main.test("usual, 250 particles", run[:250])
        for kind in simulator.FOREIGN:
            foreign, _ = simulator.particles(
                {kind: 1}, round(ADMIXTURE * len(run)), rng, conditions
            )
            for bench in (main, *others) if index < runs // 5 else (main,):
                bench.test(f"5% {kind}", run, foreign)
    for name, change in GROSS.items():
        for _ in range(GROSS_RUNS):
            main.test(name, draw(rng, change)[0])
    for bench in (main, *others):
        bench.report()


def on_real(usual, groups, foreign, references, size=250, runs=50):
    """Pseudo-runs, in whole groups. The tested ones overlap, since the particles are so few."""
    rng = np.random.default_rng(SEED)
    _, groups = np.unique(groups, return_inverse=True)
    ranks = rng.permutation(groups.max() + 1)[groups]
    order = np.argsort(ranks, kind="stable")
    used, rest = order[: references * size], order[references * size :]
    rest = rest[ranks[rest] > ranks[used].max()]
    bench = Bench([usual[rows] for rows in np.split(used, references)])
    for _ in range(runs):
        run = usual[rng.permutation(rest[np.arange(size) + rng.integers(len(rest) - size)])]
        bench.test("usual", run)
        for name, others in foreign.items():
            for share in (ADMIXTURE, 0.2):
                rows = rng.choice(len(others), round(share * size), replace=False)
                bench.test(f"{share:.0%} {name}", run, others[rows])
    bench.report()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("simulated", "real"), nargs="?", default="simulated")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument(
        "--other-sets",
        type=int,
        nargs="*",
        default=(20, 12, 5),
        help="sizes of more reference sets",
    )
    arguments = parser.parse_args()
    if arguments.part == "simulated":
        on_simulated(arguments.runs, arguments.other_sets)
        return
    print("jurkat-ifc, interphase")
    cells, _ = real("jurkat-ifc", "G1", "S_phase", "G2")
    foreign = {
        "mitotic": real("jurkat-ifc", "Prophase", "Metaphase", "Anaphase", "Telophase")[0],
        "protists": real("flowcam-protist", "Protist")[0],
    }
    on_real(cells, np.arange(len(cells)), foreign, references=8)
    print("ldc-live-dead, live")
    dead, _ = real("ldc-live-dead", "dead")
    on_real(*real("ldc-live-dead", "live"), {"dead": dead}, references=12)


if __name__ == "__main__":
    main()
