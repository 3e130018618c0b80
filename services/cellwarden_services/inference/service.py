"""Gives verdicts, exactly as `cellwarden classify` would on files."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from prometheus_client import Counter, Histogram

from cellwarden import learning
from cellwarden.assay import Analysis, assays
from cellwarden.errors import InputError
from cellwarden.learning.verdict import UNKNOWN, Verdict
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.events import ClassificationRequested, Event, SampleClassified
from cellwarden.platform.settings import Settings
from cellwarden.platform.worker import Batched, Worker

_BATCH = 32
_MODELS_IN_MEMORY = 8
_VERDICTS = Counter("cellwarden_verdicts", "Samples judged, by outcome.", ["outcome"])
_KNOWN, _UNKNOWN, _REFUSED = map(_VERDICTS.labels, ("known", "unknown", "refused"))
_SIZES = Histogram("cellwarden_batch_size", "Samples in a model's run.", buckets=(1, 2, 4, 8, 16))
_ModelKey = tuple[str, frozenset[tuple[str, str]]]


class Judge:
    """Each request names its model, which is loaded when it is first needed."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._classifier = lru_cache(maxsize=_MODELS_IN_MEMORY)(self._load)

    def classify(self, events: Sequence[Event]) -> list[SampleClassified]:
        by_model: dict[_ModelKey, list[ClassificationRequested]] = defaultdict(list)
        for event in events:
            assert isinstance(event, ClassificationRequested)
            by_model[event.project_id, frozenset(event.model.items())].append(event)
        outcomes: list[tuple[Event, Verdict | InputError]] = []
        for key, requests in by_model.items():
            analyses = [self._analysis(request) for request in requests]
            outcomes += zip(requests, self._classifier(key).classify(analyses), strict=True)
            _SIZES.observe(len(requests))
        return [_answer(*outcome) for outcome in outcomes]

    def _load(self, key: _ModelKey) -> learning.Classifier:
        project_id, digests = key
        return learning.Classifier(self._blobs.model(project_id, dict(digests)))

    def _analysis(self, request: ClassificationRequested) -> Analysis[Any]:
        result = assays()[request.assay].result.model_validate(request.values)
        return Analysis.from_npz(result, self._blobs.get(request.project_id, request.arrays))


def _answer(request: Event, outcome: Verdict | InputError) -> SampleClassified:
    if isinstance(outcome, InputError):
        _REFUSED.inc()
        return SampleClassified(**request.address, no_verdict=str(outcome))
    (_UNKNOWN if outcome.label == UNKNOWN else _KNOWN).inc()
    return SampleClassified(**request.address, verdict=outcome)


def serve() -> None:
    settings = Settings.load()
    blobs = Blobs(settings)
    handler = Batched(Judge(blobs).classify, _BATCH)
    Worker("inference", handler, settings, {"blobs": blobs.check}).serve()
