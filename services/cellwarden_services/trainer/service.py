"""Trains on a project's labels, dots or grades, exactly as `cellwarden train` would on files."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from prometheus_client import Counter

from cellwarden import learning
from cellwarden.assay import Analysis, assays
from cellwarden.errors import InputError
from cellwarden.learning import composition
from cellwarden.learning.contract import Progress
from cellwarden.learning.from_grades import Graded
from cellwarden.learning.from_marks import FromMarks
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.errors import OutageError
from cellwarden.platform.events import Event, ModelTrained, TrainingRequested
from cellwarden.platform.settings import Settings
from cellwarden.platform.training import CorrectedSample, GradedSample, LabelledSample, TrainingSet
from cellwarden.platform.worker import Worker
from cellwarden_services.trainer.pulse import CalledOffError, Pulse

log = logging.getLogger(__name__)

_TRAININGS = Counter("cellwarden_trainings", "Trainings that ended, by outcome.", ["outcome"])
_TRAINED, _CALLED_OFF = map(_TRAININGS.labels, ("trained", "called_off"))


def train(blobs: Blobs, pulse: Pulse, event: Event) -> ModelTrained | None:
    assert isinstance(event, TrainingRequested)
    with pulse.of(event) as progress, TemporaryDirectory(prefix="cellwarden-") as folder:
        try:
            examples, logs = _examples(blobs, event, progress), Path(folder)
            assay = assays()[event.assay]
            settings = assay.training.settings.model_validate(event.settings)
            model = assay.learning().train(examples, settings, progress, logs)
            answer = _store(blobs, event, model, logs, progress)
        except CalledOffError:
            log.info("the training was called off")
            _CALLED_OFF.inc()
            return None
        except ModuleNotFoundError as error:
            raise InputError(
                f"this training needs the package {error.name}; "
                "run `pip install 'cellwarden[train]'` where the trainer runs"
            ) from error
    _TRAINED.inc()
    return answer


def _examples(blobs: Blobs, event: TrainingRequested, progress: Progress) -> list[Any]:
    data = TrainingSet.model_validate_json(blobs.get(event.project_id, event.data))
    examples: list[Any] = []
    for sample in data.samples:
        progress(0, "Reading the samples")
        result = assays()[event.assay].result.model_validate(sample.values)
        analysis = Analysis.from_npz(result, blobs.get(event.project_id, sample.arrays))
        if isinstance(sample, LabelledSample):
            shares = composition.parse(sample.cytometry or "")
            examples.append(
                learning.Example(sample.name, sample.label, sample.group, analysis, shares)
            )
        elif isinstance(sample, GradedSample):
            examples.append(Graded(sample.name, analysis, sample.votes, sample.group, sample.line))
        else:
            examples += _corrected(blobs, event, sample, analysis)
    return examples


def _corrected(
    blobs: Blobs, event: TrainingRequested, sample: CorrectedSample, analysis: Analysis[Any]
) -> Sequence[Any]:
    assay = assays()[event.assay]
    side, options = assay.learning(), assay.options.model_validate(sample.parameters)
    assert isinstance(side, FromMarks)
    with TemporaryDirectory(prefix="cellwarden-") as folder:
        source = blobs.restore(event.project_id, sample.manifest, Path(folder))
        return side.corrected(
            source, options, analysis, sample.dots, name=sample.name, group=sample.group
        )


def _store(
    blobs: Blobs, event: Event, model: learning.Model, logs: Path, progress: Progress
) -> ModelTrained:
    """Waits here for a store that is away, because giving up would cost the whole training."""
    put = partial(blobs.put, event.project_id)
    written = sorted(path for path in logs.rglob("*") if path.is_file())
    while True:
        progress(1, "Storing the model")
        try:
            return ModelTrained(
                **event.address,
                files={name: put(content) for name, content in model.files().items()},
                logs={p.relative_to(logs).as_posix(): put(p.read_bytes()) for p in written},
            )
        except OutageError as error:
            log.warning("cannot store the model yet: %s", error)
            time.sleep(2)


def serve() -> None:
    settings = Settings.load()
    blobs = Blobs(settings)
    pulse = Pulse(settings, blobs)
    checks = {"broker": pulse.check_broker, "blobs": blobs.check}
    worker = Worker("trainer", partial(train, blobs, pulse), settings, checks)
    worker.serve(partial(pulse.run, worker.stop))
