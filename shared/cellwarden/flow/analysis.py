"""From a run to its counts, its shares and the monitor's verdict."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.assay import Analysis, Source
from cellwarden.flow import cautions, concentrations, readers, sizes
from cellwarden.flow.card import MONITOR, FlowCard
from cellwarden.flow.fingerprint.card import Fingerprints
from cellwarden.flow.fingerprint.placing import Fingerprinter
from cellwarden.flow.fingerprint.shares import estimate
from cellwarden.flow.monitor.card import Monitor
from cellwarden.flow.monitor.checking import Checker
from cellwarden.flow.options import Options
from cellwarden.flow.result import Flow
from cellwarden.flow.sample import Sample, Sampler
from cellwarden.flow.streaming import stream
from cellwarden.flow.table import Table

if TYPE_CHECKING:
    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model


def analyse(
    source: Source, options: Options, model: Model | None = None, progress: Progress | None = None
) -> Analysis[Flow]:
    """Memory grows by a table's row for each particle; only a sample of the images is kept."""
    run, card = readers.open_run(source, options), card_of(model) if model else None
    if card:
        card.check_scale(run.um_per_px)
    cells_um = sizes.cell_range(options, card, run.um_per_px)
    network = fingerprinter(model) if model else None
    table, sampler, count = Table(placed=network is not None), Sampler(), 0
    for step in stream(run, cells_um, network):
        table.add(step)
        sampler.add(step.batch, step.is_cell)
        count += len(step.batch)
        if progress:
            progress(run.done, f"Read {count:,} particles")
    arrays = table.arrays()
    diameters_um, volume_ml = arrays["diameters_um"], run.volume_ml
    sample, kinds = sampler.sample(diameters_um, run.um_per_px), sizes.kinds(diameters_um, cells_um)
    debris, cells, aggregates = np.bincount(kinds, minlength=3).tolist()

    drift = None
    if model and card and card.monitor:
        drift, mapped = _checked(card.monitor, model.onnx[MONITOR], sample)
        arrays |= mapped
    median_um = np.median(diameters_um[kinds == sizes.CELL]) if cells and run.um_per_px else None
    result = Flow(
        particles=count,
        cells=cells,
        debris=debris,
        aggregates=aggregates,
        cell_range_um=cells_um,
        particle_concentration=concentrations.of_count(count, volume_ml) if volume_ml else None,
        cell_concentration=concentrations.of_count(cells, volume_ml) if volume_ml else None,
        median_diameter_um=median_um and round(float(median_um), 3),
        um_per_px=run.um_per_px,
        volume_ml=volume_ml,
        acquired=run.acquired,
        model=card.sha256[card.files[0]][:12] if card else None,
        simulated_model=bool(card and card.simulated),
        simulated=run.simulated,
        drift=drift,
    )
    if card and card.fingerprints:
        result = result.model_copy(update=_shares(card.fingerprints, arrays.pop("bins"), result))
        arrays |= _drawn(card.fingerprints)
    warnings = (*cautions.of_run(result, diameters_um, card), *result.warnings, *run.notes)
    return Analysis(result.model_copy(update={"warnings": warnings}), arrays | sample.arrays())


def card_of(model: Model) -> FlowCard:
    assert isinstance(model.card, FlowCard)
    return model.card


def fingerprinter(model: Model) -> Fingerprinter | None:
    fingerprints = card_of(model).fingerprints
    return Fingerprinter(fingerprints, model.network) if fingerprints else None


def _shares(fingerprints: Fingerprints, bins: Numbers, run: Flow) -> dict[str, Any]:
    unrecognised = int(np.count_nonzero(bins < 0))
    fields: dict[str, Any] = {"unrecognised": unrecognised}
    if run.is_only_debris or unrecognised > cautions.MOST_UNRECOGNISED * len(bins):
        return fields
    if shares := estimate(fingerprints, bins.astype(np.intp)):
        fields |= vars(shares)
        if run.volume_ml:
            each = concentrations.of_classes(shares, len(bins) - unrecognised, run.volume_ml)
            fields["class_concentrations"] = each
    return fields


def _drawn(fingerprints: Fingerprints) -> dict[str, Numbers]:
    """What the figures need of the model."""
    points = [np.reshape(own, (-1, 2)) for own in fingerprints.points]
    return {
        "class_names": np.array(fingerprints.classes),
        "class_points": np.concatenate(points),
        "class_sizes": np.array([len(own) for own in points]),
        "extent": np.array(fingerprints.extent),
    }


def _checked(monitor: Monitor, onnx: bytes, sample: Sample) -> tuple[Any, dict[str, Numbers]]:
    checked = Checker(monitor, onnx).check(sample.particles[sample.is_random])
    return checked.drift, {
        "map_points": checked.points,
        "map_explaining": np.asarray(checked.explaining, np.int64),
        "map_references": np.reshape(monitor.points, (-1, 2)),
        "map_extent": np.array(monitor.extent),
        "reference_names": np.array([run.name for run in monitor.references]),
        "reference_scores": np.array([run.score for run in monitor.references], float),
    }
