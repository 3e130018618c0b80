"""Trains fingerprints: in folds, to learn how the network errs, and then on every particle."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch.utils.data import Dataset

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.flow.fingerprint import calibrating, rings
from cellwarden.flow.fingerprint.card import Fingerprints
from cellwarden.flow.fingerprint.controls import Control, Material
from cellwarden.flow.fingerprint.densities import extent_of
from cellwarden.flow.fingerprint.network import Classifier, objective
from cellwarden.flow.fingerprint.placing import DISTANCE, LOGITS, Placed
from cellwarden.flow.fingerprint.reading import Describing, completed, memberships
from cellwarden.flow.fingerprint.sorting import Sorted, sort
from cellwarden.flow.fingerprint.variation import drifted
from cellwarden.learning.classifier_card import Accuracy
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Muon, Network, Recipe, train_network
from cellwarden.learning.splits import grouped_folds

__all__ = ["Control", "Trained", "train"]

_FOLDS, _STEPS, _BATCH, _MOST_PASSES = 5, 1200, 64, 40
_OWN_PRIOR = 0.7
_LIMIT_S = 260
"""On a slower machine steps are left out, so that the default ends within five minutes."""
_LEAST_S = 10.0
_DESCRIBED, _DRAWN = 600, 400
"""Of each class: the particles for its spread, and to draw its fingerprint."""


@dataclass(frozen=True)
class Trained:
    fingerprints: Fingerprints
    onnx: bytes
    score: Accuracy
    warnings: tuple[str, ...]
    network: Network
    """What `onnx` was exported from."""


@dataclass(frozen=True)
class _Draws(Dataset[tuple[Numbers, dict[str, Numbers]]]):
    tiles: Numbers
    mixes: Numbers
    overall: Numbers
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[Numbers, dict[str, Numbers]]:
        row = self.rows[index]
        return self.tiles[row], {"composition": self.mixes[row], "overall": self.overall[row]}


def train(
    controls: Sequence[Control],
    *,
    seed: int = 0,
    progress: Progress = lambda _share, _step: None,
    logs: Path | None = None,
    effort: float = 1.0,
) -> Trained:
    """`effort` scales the number of steps. Raises `InputError` if the controls cannot serve."""
    progress(0, "Preparing the particles")
    deadline = time.monotonic() + max(effort, 1) * _LIMIT_S
    material = Material.of(controls, seed)
    guessed = sort(material, seed)
    folds = grouped_folds(material.labels, material.grouping.groups, _FOLDS, seed)

    def learn(number: int, rows: Ints, step: str, besides_s: float) -> Network:
        """`besides_s` is what a fold takes on top of its network's steps."""

        def tell(share: float, _: str) -> None:
            progress((number + share) / (len(folds) + 1), step)

        share_s = (deadline - time.monotonic()) / (len(folds) + 1 - number)
        limit_s = max(share_s - besides_s, _LEAST_S)
        own_logs = logs and logs / step.lower().replace(" ", "-")
        return _fit(material, guessed, rows, effort, limit_s, seed, tell, own_logs)

    readings: list[Numbers] = []
    besides_s = _LEAST_S
    for number, (rows, others) in enumerate(folds):
        start = time.monotonic()
        network = learn(number, rows, f"Fold {number + 1} of {len(folds)}", besides_s)
        own = material.tiles[others]
        readings.append(np.stack([network.logits(tiles) for tiles in (own, *drifted(own))]))
        besides_s = time.monotonic() - start - network.seconds
    order = np.argsort(np.concatenate([others for _, others in folds]))
    held_out, *under_drift = np.concatenate(readings, axis=1)[:, order].astype(np.float64)
    network = learn(len(folds), np.arange(len(held_out)), "Learning from every particle", besides_s)

    mixes = calibrating.compositions(material, Placed.of(held_out, 1, np.inf).probabilities)
    temperature = calibrating.temperature(held_out[:, LOGITS], mixes)
    limit = calibrating.limit(held_out[:, DISTANCE])
    placed = Placed.of(held_out, temperature, limit)
    moved = [Placed.of(outputs, temperature, limit).bins for outputs in under_drift]
    points = _points(network, material, memberships(placed.probabilities, mixes), seed)
    fingerprints = Fingerprints(
        classes=material.classes,
        framing=material.framing,
        extent=extent_of(np.concatenate(points)),
        points=[own.round(2).tolist() for own in points],
        temperature=temperature,
        limit=limit,
        calibration=calibrating.calibration(
            np.stack([placed.bins, *moved]), mixes, material.grouping.groups
        ),
    )
    logits = held_out[:, LOGITS] / temperature
    score = calibrating.score(material, logits, placed.bins, mixes, len(folds))
    warnings = (*material.grouping.warnings, *_hurried(network, _steps(len(held_out), effort)))
    return Trained(fingerprints, network.onnx(), score, warnings, network)


def _steps(particles: int, effort: float) -> int:
    return max(round(effort * min(_STEPS, max(_MOST_PASSES * particles // _BATCH, 300))), 2)


def _hurried(network: Network, steps: int) -> Iterator[str]:
    if network.steps < 0.7 * steps:
        yield (
            f"The machine was slow or busy, so the network got {network.steps / steps:.0%} of its "
            "training. On an idle machine it may become more accurate."
        )


def _fit(
    material: Material,
    guessed: Sorted,
    rows: Ints,
    effort: float,
    limit_s: float,
    seed: int,
    progress: Progress,
    logs: Path | None,
) -> Network:
    mixes = guessed.members
    rng, labels = np.random.default_rng(seed), material.labels[rows]
    # A rare class is drawn more often, but not so often that it would be learned by heart.
    weights = np.bincount(labels)[labels] ** -0.5
    drawn = rows[_systematic(weights, _steps(len(rows), effort) * _BATCH, rng)]
    draws = partial(_Draws, material.tiles, mixes, _priors(material, mixes, drawn))
    recipe = Recipe(
        partial(Classifier, material.framing.channels, len(material.classes)),
        objective,
        partial(Muon, lr=6e-3, weight_decay=0.1),
        epochs=1,
        batch_size=_BATCH,
        bfloat16=True,
        limit_s=limit_s,
    )
    network = train_network(
        recipe, draws(drawn), draws(drawn[:0]), seed=seed, progress=progress, logs=logs
    )
    assert isinstance(network.module, Classifier)
    linear = rings.discriminant(guessed.rings[:, rows], mixes[rows])
    describing = Describing(network.module, rings.Rings(material.framing.side_px), linear)
    some = material.some(rows, _DESCRIBED, seed)
    return replace(network, module=completed(describing, material.tiles[some], mixes[some]))


def _priors(material: Material, members: Numbers, drawn: Ints) -> Numbers:
    """How common each class is where a particle was drawn.

    A network that is told an impure control's composition gains little by recognising that run.
    """
    owners, overall = material.owners, members[drawn].mean(axis=0)
    sums = np.stack([np.bincount(owners, own) for own in members.T], axis=1)
    own = sums[owners] / np.bincount(owners)[owners, None]
    is_impure = own.max(axis=1, keepdims=True) < 1
    return (overall + _OWN_PRIOR * is_impure * (own - overall)).astype(np.float32)


def _systematic(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each row as nearly as often as its weight asks."""
    marks = (np.arange(count) + rng.random()) / count
    return np.searchsorted(np.cumsum(weights), marks * weights.sum()).clip(max=len(weights) - 1)


def _points(network: Network, material: Material, chances: Floats, seed: int) -> list[Numbers]:
    rng = np.random.default_rng(seed)
    members = (np.unique(_systematic(own + 1e-12, _DRAWN, rng)) for own in chances.T)
    outputs = (network.logits(material.tiles[rows]) for rows in members)
    return [Placed.of(own.astype(np.float64), 1, np.inf).points for own in outputs]
