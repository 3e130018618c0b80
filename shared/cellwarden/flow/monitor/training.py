"""Trains a monitor on reference runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.fingerprint.densities import extent_of
from cellwarden.flow.monitor import findings, runs
from cellwarden.flow.monitor.autoencoder import Autoencoder, train_autoencoder
from cellwarden.flow.monitor.card import (
    FEWEST_PARTICLES,
    FEWEST_REFERENCES,
    LIMIT,
    Monitor,
    Reference,
)
from cellwarden.flow.monitor.mapping import train_map
from cellwarden.flow.monitor.portraits import portraits
from cellwarden.flow.monitor.references import baseline
from cellwarden.flow.monitor.traits import traits
from cellwarden.flow.particles import Particles
from cellwarden.flow.tiles import choose
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks.network import export
from cellwarden.threads import one_blas_thread

_CARD_POINTS = 2000
_ENOUGH_REFERENCES = 12
_ENOUGH_PARTICLES = 1000
_LARGEST_TILE_PX = 64


class _Placer(nn.Module):
    """From portraits to their two coordinates on the map, and then their codes."""

    def __init__(self, autoencoder: Autoencoder, head: nn.Module) -> None:
        super().__init__()
        self.autoencoder, self.head = autoencoder, head

    def forward(self, portraits: Tensor) -> Tensor:
        codes = self.autoencoder.codes(portraits)
        return torch.cat([self.head(codes[:, :-1]), codes], dim=1)


def train(
    references: Sequence[tuple[str, Particles]],
    *,
    seed: int,
    progress: Progress,
    logs: Path | None = None,
    effort: float = 1.0,
) -> tuple[Monitor, bytes]:
    """The monitor's card and its ONNX file, from a random sample of each run's particles.

    `effort` scales the networks' training steps.
    """

    def between(start: float, end: float, step: str) -> Progress:
        return lambda done, _: progress(start + done * (end - start), step)

    usable, marks, warnings = _usable(references)
    samples = [particles[runs.shuffled(len(particles))] for _, particles in usable]
    framing = choose(samples, largest_px=_LARGEST_TILE_PX)
    drawn = []
    for index, sample in enumerate(samples):
        progress(0.05 * index / len(samples), "describing the particles")
        drawn.append(portraits(sample, framing))
    pooled = np.random.default_rng(seed).permutation(np.concatenate(drawn))
    autoencoder = train_autoencoder(
        pooled,
        seed=seed,
        progress=between(0.05, 0.5, "training the autoencoder"),
        logs=logs and logs / "autoencoder",
        effort=effort,
    )
    with torch.no_grad():
        everyone, *codes = (
            autoencoder.codes(torch.from_numpy(p)).numpy() for p in (pooled, *drawn)
        )
    head = train_map(
        everyone[:, :-1],
        seed=seed,
        progress=between(0.5, 0.7, "drawing the map"),
        logs=logs and logs / "map",
        effort=effort,
    )
    placer = _Placer(autoencoder, head).eval()
    with torch.no_grad():
        points = placer(torch.from_numpy(pooled[-_CARD_POINTS:]))[:, :2].double().numpy()

    known = None
    if len(usable) >= FEWEST_REFERENCES:
        described = [traits(*run) for run in zip(samples, drawn, strict=True)]
        with one_blas_thread():
            comparing = between(0.7, 0.95, "comparing the references")
            known = baseline(codes, described, marks, seed=seed, progress=comparing)
    listed = tuple(
        Reference(
            name=name,
            particles=len(samples[row]),
            score=known.limits.own_scores(row).max() if known else None,
        )
        for row, (name, _) in enumerate(usable)
    )
    monitor = Monitor(
        framing=framing,
        references=listed,
        extent=extent_of(points),
        points=points.round(2).tolist(),
        warnings=(*warnings, *_cautions(listed)),
    )
    return monitor, export(placer, pooled.shape[1:], notes=known.notes() if known else None)


def _usable(
    references: Sequence[tuple[str, Particles]],
) -> tuple[list[tuple[str, Particles]], Numbers, list[str]]:
    """The runs that count, their marks, and why the others do not."""
    usable: list[tuple[str, Particles]] = []
    marks: list[Numbers] = []
    warnings = []
    for name, particles in references:
        if len(particles) < FEWEST_PARTICLES:
            warnings.append(
                f"Reference {name} was left out: it has {len(particles)} particles, "
                f"and a reference needs {FEWEST_PARTICLES}."
            )
        elif (twin := runs.same_run(own := runs.marks(particles), np.array(marks))) is not None:
            warnings.append(f"Reference {name} was left out: it repeats {usable[twin][0]}.")
        else:
            usable.append((name, particles))
            marks.append(own)
    if not usable:
        raise InputError(
            f"the monitor needs reference runs of {FEWEST_PARTICLES} particles or more"
        )
    return usable, np.array(marks), warnings


def _cautions(references: Sequence[Reference]) -> list[str]:
    if len(references) < FEWEST_REFERENCES:
        return [findings.too_few_references(len(references))]
    cautions = [
        f"Reference {reference.name} is itself unlike the others, which widens the limits. "
        "If something was wrong with it, train again without it."
        for reference in references
        if (reference.score or 0) > LIMIT
    ]
    if len(references) < _ENOUGH_REFERENCES:
        cautions.append(
            f"With {len(references)} reference runs the limits are wide, and only a large change "
            f"raises an alert. Use {_ENOUGH_REFERENCES} or more if you can."
        )
    if (usual := np.median([reference.particles for reference in references])) < _ENOUGH_PARTICLES:
        cautions.append(
            f"The references have only about {usual:.0f} particles each, so a new kind of particle "
            f"must be common to be noticed. Use runs of {_ENOUGH_PARTICLES:,} or more if you can."
        )
    return cautions
