"""Fits the default model. Every choice and calibration is made within the samples it is given."""

from collections.abc import Callable
from itertools import islice

import numpy as np
import onnx
from scipy.special import stdtrit

from cellwarden.arrays import Floats
from cellwarden.learning.card import NETWORK
from cellwarden.learning.classifier_card import GATE
from cellwarden.learning.contract import Lesson
from cellwarden.learning.evaluation import calibrate, losses
from cellwarden.learning.gate import fit_gate
from cellwarden.spheroids.viability import bands, kernel
from cellwarden.spheroids.viability.head import NOTE, Notes, for_the_gate
from cellwarden.spheroids.viability.lessons import Lessons
from cellwarden.spheroids.viability.preparation import Preparation
from cellwarden.spheroids.viability.readout import (
    MIDDLE_PERCENT,
    UNIT_PERCENT,
    Readout,
    Scale,
    Stretch,
)
from cellwarden.spheroids.viability.targets import targets_of

_INNER_FOLDS = 4
_LEAST_SLOPE = 0.7
"""A weak model's estimates are not stretched further, which would only stretch their noise."""
_LEAST_SPREAD_PERCENT = 3
_WITHIN_A_CLASS_PERCENT = 7
"""The deviation of the viabilities that one of the paper's classes stands for."""
_LEAST_GAP_SHARE = 0.2
"""A screen has spheroids between the classes, even if the training samples had none."""
_GATE_MARGIN, _GATE_MARGIN_UNGROUPED = 1.7, 2.2
"""A new pool differs in many features at once, which folds that part no pools cannot show."""


def fit(lessons: Lessons, seed: int, tick: Callable[[], None]) -> dict[str, bytes]:
    """The ONNX files that `Head` runs. `tick` is called every second or sooner."""
    values = np.where(np.isnan(lessons.values).all(axis=0), 0, lessons.values)
    preparation = Preparation.of(values, is_table=lessons.is_table)
    standardised = preparation.likeliest(values)
    changes = preparation.changes(lessons.columns)
    changes /= np.maximum((standardised @ changes).std(axis=0), 1e-6)
    widening = np.hstack([np.eye(len(changes)), changes])
    inputs, folds = standardised @ widening, lessons.folds(_INNER_FOLDS, seed)
    targets = targets_of(lessons, inputs, seed)

    held_out = np.zeros((kernel.STAGES, len(kernel.RIDGES), *targets.shape))
    for train, test in folds:
        for stage, fitted in enumerate(kernel.stages(inputs[train], targets[train], seed)):
            held_out[stage][:, test] = fitted.predict(inputs[test])
            tick()
    stage, ridge = _simplest_of_the_best(np.square(held_out - targets).sum(axis=-1))
    fitted = next(islice(kernel.stages(inputs, targets, seed), stage, None))
    model = fitted.onnx(kernel.RIDGES[ridge], widening)

    # One cloud, since viability is a continuum, and what lies between two classes is known too.
    alike = np.zeros(len(values), np.intp)
    cloud = Lesson(for_the_gate(standardised), alike, lessons.groups, (), 1, seed, _quiet)
    gate = fit_gate(cloud, folds)
    readout = _readout(lessons, held_out[stage, ridge])
    margin = _GATE_MARGIN_UNGROUPED if lessons.grouping.warnings else _GATE_MARGIN
    notes = Notes(preparation=preparation, readout=readout, gate_limit=margin * gate.limit)
    onnx.helper.set_model_props(model, {NOTE: notes.model_dump_json()})
    return {NETWORK: model.SerializeToString(), GATE: gate.clouds.onnx()}


def _quiet(_share: float, _step: str) -> None:
    return


def _simplest_of_the_best(errors: Floats) -> tuple[int, int]:
    """The first stage and stiffest ridge that is within a standard error of the least error."""
    flat = errors.reshape(-1, errors.shape[-1])
    worse_by = flat - flat[flat.mean(axis=1).argmin()]
    as_good = worse_by.mean(axis=1) <= worse_by.std(axis=1) / np.sqrt(flat.shape[1])
    return divmod(int(as_good.argmax()), errors.shape[1])


def _readout(lessons: Lessons, outputs: Floats) -> Readout:
    """`outputs` are held-out ones."""
    known, readout = lessons.targets >= 0, Readout(scale=_scale(lessons, outputs))
    targets = lessons.targets[known]
    if lessons.bands:
        gaps = bands.gaps(lessons.bands)
        gap_share = max(1 - known.mean(), _LEAST_GAP_SHARE) / max(len(gaps), 1)
        shares = (np.bincount(targets, minlength=len(lessons.classes)) + 1) / len(known)
        ordered = zip(lessons.classes, shares, strict=True)
        readout = Readout(
            scale=readout.scale,
            classes=tuple(Stretch(band=lessons.bands[name], share=own) for name, own in ordered),
            gaps=tuple(Stretch(band=gap, share=gap_share) for gap in gaps),
        )
    trials = []
    for trust in (0.5, 0, 1) if lessons.bands else (0,):
        logits = readout.model_copy(update={"trust": trust}).read(outputs[known]).logits
        temperature = calibrate(logits, targets)
        # Half of each is kept unless one of them is clearly better alone.
        loss = losses(logits / temperature, targets).sum() + 2 * (trust != 0.5)
        trials.append((loss, {"trust": trust, "temperature": temperature}))
    return readout.model_copy(update=min(trials, key=lambda trial: trial[0])[1])


def _scale(lessons: Lessons, outputs: Floats) -> Scale | None:
    if (given := lessons.supposed_percent) is None:
        return None
    pulled, count = MIDDLE_PERCENT + UNIT_PERCENT * outputs[:, -1], len(given)
    slope = float(np.clip(np.cov(given, pulled)[0, 1] / (given.var(ddof=1) or 1), _LEAST_SLOPE, 1))
    offset, highest = pulled.mean() - slope * given.mean(), max(100, given.max())
    errors = np.abs(((pulled - offset) / slope).clip(0, highest) - given)
    spread = max(np.sqrt(np.square(errors).mean()), _LEAST_SPREAD_PERCENT)
    reach = max(spread * stdtrit(max(count - 2, 1), 0.975), np.quantile(errors, 0.95))
    unmeasured = np.isnan(lessons.measured_percent).mean()
    return Scale(
        offset_percent=offset,
        slope=slope,
        spread_percent=spread,
        reach_percent=np.hypot(reach, 2 * _WITHIN_A_CLASS_PERCENT * np.sqrt(unmeasured)),
        highest_percent=highest,
    )
