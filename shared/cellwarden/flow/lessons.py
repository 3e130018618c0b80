"""Sorts runs and crops into what the fingerprints learn from, and what the monitor does."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cellwarden.errors import InputError
from cellwarden.flow import card, sizes
from cellwarden.flow.fingerprint.controls import Control
from cellwarden.flow.labelled import Crop, Taught, check_labels, is_reference
from cellwarden.flow.options import Range
from cellwarden.flow.particles import Particles
from cellwarden.flow.sample import Sample
from cellwarden.learning import composition
from cellwarden.learning.card import Member
from cellwarden.learning.classes import some_of, spelled_alike, without_copies
from cellwarden.learning.contract import Example

_FEW_CELLS = 100


@dataclass(frozen=True)
class Lessons:
    controls: list[Control]
    references: list[tuple[str, Particles]]
    """In order of time, where they state it."""
    um_per_px: float | None
    cell_range_um: Range | None
    simulated: bool
    """Whether the fingerprints, or the monitor, would learn from simulated data alone."""
    members: tuple[Member, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, taught: Sequence[Taught]) -> Lessons:
        crops = [item for item in taught if isinstance(item, Crop)]
        given = [item for item in taught if isinstance(item, Example)]
        runs = without_copies(given, (_content(run) for run in given))
        labels = [item.control.label for item in crops] + [run.label for run in runs]
        check_labels(labels)
        references = [run for run in runs if is_reference(run.label)]
        if all(run.analysis.result.acquired for run in references):
            references.sort(key=lambda run: run.analysis.result.acquired)
        controls = [run for run in runs if not is_reference(run.label)]
        ranges = Counter(run.analysis.result.cell_range_um for run in controls or references)
        cells_um = None if crops else ranges.most_common(1)[0][0]
        classes = set(spelled_alike([label for label in labels if not is_reference(label)]))
        own = [_control(run, cells_um, classes) for run in controls]
        origins = (
            [item.simulated for item in crops] + [r.analysis.result.simulated for r in controls],
            [run.analysis.result.simulated for run in references],
        )
        warnings = list(_of_controls(own, controls, classes))
        if len(runs) < len(given):
            kept = set(map(id, runs))
            copies = [run.name for run in given if id(run) not in kept]
            warnings.append(f"Left out {some_of(copies)}, as copies of other runs.")
        if len(ranges) > 1 and cells_um:
            warnings.append("The runs had different size filters, and the commonest was used.")
        return cls(
            [item.control for item in crops] + own,
            [(run.name, of_all_sizes(run)) for run in references],
            _scale(
                {item.control.particles.um_per_px for item in crops}
                | {run.analysis.result.um_per_px for run in runs}
            ),
            cells_um,
            any(flags and all(flags) for flags in origins),
            (*_grouped(crops), *(Member(name=r.name, label=r.label, group=r.group) for r in runs)),
            tuple(warnings),
        )


def of_all_sizes(run: Example) -> Particles:
    sample = Sample.of(run.analysis.arrays, run.analysis.result.um_per_px)
    return sample.particles[sample.is_random]


def _content(run: Example) -> object:
    return (
        hash(run.analysis.arrays["sample_pixels"].tobytes())
        if run.analysis.result.particles
        else id(run)
    )


def _control(run: Example, cells_um: Range | None, classes: set[str]) -> Control:
    result = run.analysis.result
    particles = Sample.of(run.analysis.arrays, result.um_per_px).particles
    kinds = sizes.kinds(particles.diameters_um, cells_um or result.cell_range_um)
    shares = composition.among(run.cytometry, classes)
    return Control(run.name, run.group, run.label, shares, particles[kinds == sizes.CELL])


def _of_controls(
    controls: Sequence[Control], runs: Sequence[Example], classes: set[str]
) -> Iterator[str]:
    if few := [control.name for control in controls if len(control.particles) < _FEW_CELLS]:
        yield (
            f"Fewer than {_FEW_CELLS} cells pass the size filter in {some_of(few)}; "
            "see whether --min-um and --max-um suit them."
        )
    if pure := [control.name for control in controls if not control.shares]:
        yield (
            f"No purity was given for {some_of(pure)}, so every cell there counts as its label. "
            "An impure control biases the shares; give its values from flow cytometry."
        )
    strange = [
        r.name for c, r in zip(controls, runs, strict=True) if len(c.shares) < len(r.cytometry)
    ]
    if strange:
        yield (
            f"The cytometry of {some_of(strange)} names a class other than "
            f"{some_of(sorted(classes))}. Its share is put down to those."
        )


def _scale(scales: set[float | None]) -> float | None:
    if not (known := sorted(filter(None, scales))):
        return None
    if not card.are_alike(known[0], known[-1]):
        raise InputError(
            f"the images have pixels from {known[0]:.3g} to {known[-1]:.3g} µm; "
            "train a model for each magnification"
        )
    return float(np.median(known))


def _grouped(crops: Sequence[Crop]) -> list[Member]:
    """A line for each class."""
    groups = defaultdict(list)
    for label, item in zip(spelled_alike([c.control.label for c in crops]), crops, strict=True):
        groups[label].append(item.control.group)
    return [
        Member(
            name=f"{len(own):,} crops",
            label=label,
            group=f"{count:,} group{'s' * (count > 1)}"
            if (count := len(set(own) - {None}))
            else None,
        )
        for label, own in groups.items()
    ]
