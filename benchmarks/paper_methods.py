"""The paper's networks against the default, on the same splits of the simulated cohorts.

Everything runs on one thread, and times are the process's CPU time. The networks' settings were
chosen on cohort seeds 1 to 8, which are not used here.
"""

import argparse
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from benchmarks.cohorts import examples
from cellwarden import learning
from cellwarden.assay import assays
from cellwarden.learning.classifier_card import View
from cellwarden.learning.contract import Lesson
from cellwarden.learning.runtime import Session
from cellwarden.relaxometry.classification import paper
from cellwarden.relaxometry.classification.paper.study.charts import learning_curves
from cellwarden.relaxometry.classification.paper.study.pool import Pool

ASSAY = assays()["relaxometry"]
FRESH_SEEDS, UNSEEN_SEEDS = 7000, range(8000, 8010)


@dataclass
class Pair:
    """Both methods, trained on the same samples."""

    network: object
    view: View
    default: learning.Classifier
    classes: list
    seconds: float
    """For the network, from the analyses to its weights."""
    test: list

    @classmethod
    def train(cls, method, pool, split, seed):
        candidate = paper.candidate(method, View(name="unused"))
        rows, test = split
        training = [pool.examples[row] for row in rows]
        analyses = [example.analysis for example in training]
        start = time.process_time()
        inputs = np.stack([paper.encode(candidate.view, analysis) for analysis in analyses])
        targets, groups, count = pool.targets[rows], pool.groups[rows], len(pool.classes)
        network = candidate.fit(
            Lesson(inputs, targets, groups, analyses, count, seed, lambda *_: None)
        )
        seconds = time.process_time() - start
        default = learning.Classifier(learning.train(ASSAY, training))
        tested = [pool.examples[row] for row in test]
        return cls(network, candidate.view, default, pool.classes, seconds, tested)

    def errors(self, samples):
        """The network's, the default's, and the number of samples."""
        analyses, labels = [s.analysis for s in samples], [s.label for s in samples]
        inputs = np.stack([paper.encode(self.view, analysis) for analysis in analyses])
        theirs = np.take(self.classes, self.network.logits(inputs).argmax(axis=1))
        verdicts = self.default.classify(analyses)
        ours = np.array([max(v.probabilities, key=v.probabilities.get) for v in verdicts])
        return np.sum(theirs != labels), np.sum(ours != labels), len(samples)


def pool_of(name, seed):
    pool = Pool.of(examples(name, seed), None)
    if pool.left_out:
        print(f"Left out, with no cell peak: {', '.join(pool.left_out)}")
    return pool


def pairs_on(method, pool, repeats, seed=0):
    splits = paper.protocol_splits(method, pool.targets, pool.groups, repeats=repeats, seed=seed)
    return (Pair.train(method, pool, split, seed + n) for n, split in enumerate(splits))


def report_errors(title, counts):
    theirs, ours, total = np.sum(counts, axis=0)
    ratio = f"{ours / theirs:.2f}" if theirs else "undefined"
    print(
        f"{title}: network {theirs} errors of {total} ({theirs / total:.1%}), "
        f"default {ours} ({ours / total:.1%}), ratio {ratio}\n"
        f"  by split (network, default): {[(int(a), int(b)) for a, b, _ in counts]}",
        flush=True,
    )


def report_curves(pairs):
    for phase in ("training", "validation"):
        losses = [[getattr(e, phase)["loss"] for e in pair.network.curve] for pair in pairs]
        print(f"  mean {phase} loss by epoch: {np.mean(losses, axis=0).round(3).tolist()}")


def report_inference(pair):
    """Against torch in whichever memory layout suits it better."""
    inputs = np.stack([paper.encode(pair.view, sample.analysis) for sample in pair.test])
    session, module = Session(pair.network.onnx()), pair.network.module
    difference = np.abs(session.run("logits", inputs) - pair.network.logits(inputs)).max()
    one, ratios = inputs[:1], []
    for layout in (torch.contiguous_format, torch.channels_last):
        module.to(memory_format=layout)
        with torch.inference_mode():
            times = [
                (timed(module, torch.from_numpy(one)), timed(session.run, "logits", one))
                for _ in range(300)
            ]
        eager, onnx = np.median(times, axis=0) * 1e3
        ratios.append((eager / onnx, eager, onnx))
    ratio, eager, onnx = min(ratios)
    print(
        f"  one sample: torch {eager:.2f} ms, ONNX {onnx:.2f} ms, {ratio:.1f} times as fast "
        f"({max(ratios)[0]:.1f} in torch's other layout); logits differ by {difference:.1e} at most"
    )


def timed(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def lines(repeats):
    everything, pairs, default_s = examples("lines", 0), [], []
    for pair in pairs_on("paper-network", pool_of("lines", 0), repeats):
        pairs.append(pair)
        default_s.append(timed(learning.train, ASSAY, everything))
    report_errors(f"lines, {repeats} splits", [pair.errors(pair.test) for pair in pairs])
    report_curves(pairs)
    theirs, ours = statistics.median(pair.seconds for pair in pairs), statistics.median(default_s)
    print(
        f"  one run of the network {theirs:.0f} s; the default on all {len(everything)} samples, "
        f"with its validation and export, {ours:.1f} s; share {ours / theirs:.3f}"
    )
    report_inference(pairs[0])
    return pairs


def mscs(repeats, cohorts):
    method = "paper-msc-network"
    pairs = list(pairs_on(method, pool_of("mscs", 0), repeats))
    report_errors(f"mscs, {repeats} splits", [pair.errors(pair.test) for pair in pairs])
    report_curves(pairs)
    report_inference(pairs[0])
    if cohorts:
        seeds = range(FRESH_SEEDS, FRESH_SEEDS + cohorts)
        fresh = [next(pairs_on(method, pool_of("mscs", seed), 1, seed)) for seed in seeds]
        report_errors(f"{cohorts} fresh cohorts", [pair.errors(pair.test) for pair in fresh])
        report_curves(fresh)
        unseen = [sample for seed in UNSEEN_SEEDS for sample in pool_of("mscs", seed).examples]
        title = f"the same models, each on {len(unseen)} samples of further cohorts"
        report_errors(title, [pair.errors(unseen) for pair in fresh])
    return pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--line-splits", type=int, default=10)
    parser.add_argument("--msc-splits", type=int, default=10)
    parser.add_argument("--msc-cohorts", type=int, default=15)
    parser.add_argument("--figure", type=Path, default=Path("build/paper-learning-curves.png"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    runs = {
        "Simulated MSCs": mscs(arguments.msc_splits, arguments.msc_cohorts),
        "10 simulated lines": lines(arguments.line_splits),
    }
    curves = {
        f"{name}, {len(pairs)} splits": [pair.network.curve for pair in pairs]
        for name, pairs in runs.items()
    }
    learning_curves(curves).savefig(arguments.figure, dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()
