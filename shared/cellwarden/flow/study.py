"""The paper's figures 1 to 3 and its regression, on particles that the networks did not see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cellwarden.arrays import Numbers
from cellwarden.assay import Plot, Summary
from cellwarden.errors import InputError
from cellwarden.flow import agreement, pictures
from cellwarden.flow.fingerprint import training as fingerprint
from cellwarden.flow.fingerprint.card import Extent, Fingerprints
from cellwarden.flow.fingerprint.controls import Control, composition
from cellwarden.flow.fingerprint.placing import Fingerprinter
from cellwarden.flow.fingerprint.shares import estimate
from cellwarden.flow.labelled import Taught
from cellwarden.flow.learning import part_of
from cellwarden.flow.lessons import Lessons, of_all_sizes
from cellwarden.flow.monitor import training as monitor
from cellwarden.flow.monitor.card import FEWEST_PARTICLES
from cellwarden.flow.monitor.checking import Checker
from cellwarden.flow.options import Settings
from cellwarden.flow.particles import Particles
from cellwarden.flow.plots import cytometry, parts
from cellwarden.learning.classes import spelled_alike
from cellwarden.learning.composition import among
from cellwarden.learning.contract import Example, Progress
from cellwarden.learning.grouping import group
from cellwarden.learning.splits import grouped_holdout
from cellwarden.report import still
from cellwarden.report.study import StudyFolder

_TITLES = {
    "fingerprints": "Each class's fingerprint, and the 40 images nearest to its peak",
    "maps": "The autoencoder's map, learned without labels",
    "regression": "Mixtures of held-out cells",
}
_MIXED, _MOST_PANELS = 1000, 8
_NO_MIXTURES = (
    "There is no regression: a purity alone does not say how much of each other class a control "
    "holds. Give a column for each class."
)
_NO_MAPS = f"There are no maps: they need a class with {FEWEST_PARTICLES} particles to learn from."


def run_study(
    taught: Sequence[Taught], out: Path, settings: Settings, progress: Progress
) -> Summary:
    lessons = Lessons.of(taught)
    seen, held = _split(lessons.controls, settings.seed)
    origin = "simulated" if lessons.simulated else "real"
    folder = StudyFolder(out, __package__, _TITLES, origin)
    seed, effort = settings.seed, settings.effort
    trained = fingerprint.train(seen, seed=seed, effort=effort, progress=part_of(progress, 0, 0.8))
    card, network = trained.fingerprints, Fingerprinter(trained.fingerprints, trained.onnx)
    cells = _by_class(held, {})
    placed = {name: network.place(own) for name, own in cells.items()}
    points = {name: own.points for name, own in placed.items()}
    folder.write_figures({"fingerprints": _panels(cells, points, card.extent, "Fingerprint")})

    pairs = agreement.paired(
        _mixtures(card, held, {n: own.bins for n, own in placed.items()}, seed)
    )
    warnings = [*lessons.warnings, *trained.warnings, *[_NO_MIXTURES] * (not pairs)]
    if plots := cytometry.plots(pairs, "composition"):
        figure = Figure((12, 5.4), layout="constrained")
        for axes, plot in zip(figure.subplots(1, 2), plots.values(), strict=True):
            still.draw(axes, plot)
            axes.legend(fontsize=8)
        folder.write_figures({"regression": figure})

    whole = {item.name: of_all_sizes(item) for item in taught if isinstance(item, Example)}
    # A run that lies on both sides keeps its pieces.
    whole = {
        name: own for name, own in whole.items() if [c.name for c in seen + held].count(name) == 1
    }
    runs = list(_by_class(seen, whole).items())
    if any(len(own) >= FEWEST_PARTICLES for _, own in runs):
        tell = part_of(progress, 0.8, 1)
        mapper, onnx = monitor.train(runs, seed=seed, effort=effort, progress=tell)
        unfiltered, checker = _by_class(held, whole), Checker(mapper, onnx)
        points = {name: checker.check(own).points for name, own in unfiltered.items()}
        folder.write_figures({"maps": _panels(unfiltered, points, mapper.extent, "UMAP")})
    else:
        warnings.append(_NO_MAPS)

    classes = {name: agreement.agree(own) for name, own in pairs.items()}
    folder.write_tables({"agreement.csv": agreement.records(classes)})
    headline = f"{sum(map(len, cells.values())):,} held-out cells, on {origin} data"
    facts = {"balanced accuracy": f"{trained.score.balanced_accuracy:.1%} in training's folds"}
    summary = replace(agreement.summarise(classes), headline=headline, facts=facts)
    folder.write_page(summary, warnings=warnings)
    return summary


def _split(controls: Sequence[Control], seed: int) -> tuple[list[Control], list[Control]]:
    """A third of the groups is held out. A class's only run is cut in three."""
    if not controls:
        raise InputError("the study needs controls or crops of two classes or more")
    labels = spelled_alike([control.label for control in controls])
    counts = dict(zip(*np.unique(labels, return_counts=True), strict=True))
    pieces = [
        replace(control, label=label, particles=control.particles[start::step])
        for control, label in zip(controls, labels, strict=True)
        for step in [3 if counts[label] == 1 else 1]
        for start in range(step)
    ]
    targets = np.unique([piece.label for piece in pieces], return_inverse=True)[1]
    seen, held = grouped_holdout(targets, group(pieces).groups, 1 / 3, seed)
    return [pieces[row] for row in seen], [pieces[row] for row in held]


def _by_class(controls: Sequence[Control], whole: Mapping[str, Particles]) -> dict[str, Particles]:
    """`whole` has the particles to use in place of some controls' own."""
    found: dict[str, list[Particles]] = {}
    for control in sorted(controls, key=lambda control: control.label.casefold()):
        found.setdefault(control.label, []).append(whole.get(control.name, control.particles))
    return {name: Particles.joined(own) for name, own in found.items() if any(map(len, own))}


def _panels(
    particles: Mapping[str, Particles], points: Mapping[str, Numbers], extent: Extent, name: str
) -> Figure:
    colours = dict(list(parts.colours(list(particles)).items())[:_MOST_PANELS])
    figure = Figure((4.2 * len(colours), 6.2), layout="constrained")
    grid = figure.subplots(2, len(colours), squeeze=False, height_ratios=(1.15, 1))
    for (top, bottom), (label, colour) in zip(grid.T, colours.items(), strict=True):
        peak = parts.peak(points[label], extent)
        data = [
            *parts.contours(points[label], extent, label, colour),
            parts.dots(peak[None], "", "k", 8),
        ]
        still.draw(top, Plot(label, "", data, parts.plane(extent, name)))
        near = particles[label][pictures.nearest(points[label], peak)]
        pictures.show(bottom, pictures.squares(near), "", 8)
    return figure


def _mixtures(
    card: Fingerprints, held: Sequence[Control], bins: Mapping[str, Numbers], seed: int
) -> Iterator[agreement.Estimated]:
    """From none of the live controls' cells to only those; without that class, of the first."""
    main = next(iter(among({"live": 1}, bins) or bins))
    ordered = [control for name in bins for control in held if control.label == name]
    sizes = [len(control.particles) for control in ordered]
    known = [_share(control, main, card.classes) for control in ordered]
    truth, every = np.repeat(np.array(known, float), sizes), np.concatenate(list(bins.values()))
    is_main = np.repeat([control.label == main for control in ordered], sizes)
    pools = [np.flatnonzero(own & ~np.isnan(truth)) for own in (is_main, ~is_main)]
    rng, total = np.random.default_rng(seed), min(_MIXED, *map(len, pools))
    for percent in range(0, 101, 5):
        count = round(total * percent / 100)
        rows = np.append(
            rng.permutation(pools[0])[:count], rng.permutation(pools[1])[: total - count]
        )
        if shares := estimate(card, every[rows]):
            planted = {main: float(truth[rows].mean())}
            yield agreement.Estimated(
                f"{percent}%", "", planted, shares.fractions, shares.intervals
            )


def _share(control: Control, name: str, classes: Sequence[str]) -> float:
    """NaN if the control's stated shares leave it open."""
    shares = np.array(composition(control, classes))
    rest = max(1 - np.nansum(shares), 0)
    if np.isnan(shares).sum() == 1 or rest < 0.01:
        shares = np.nan_to_num(shares, nan=rest)
    return float(shares[classes.index(name)])
