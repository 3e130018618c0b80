"""What the fitter and the segmenter do: run an assay, exactly as its own command would."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from prometheus_client import Counter

from cellwarden import __version__
from cellwarden.assay import Analysis, Assay, Source, Strict, assays
from cellwarden.errors import InputError
from cellwarden.learning import applying
from cellwarden.learning.card import UnfitModelError
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.events import Analysed, Event, MeasurementAcquired
from cellwarden.platform.manifest import NOTICE
from cellwarden.platform.settings import Settings
from cellwarden.platform.worker import Worker

_LONGEST_NOTICE = 900
_ANALYSES = Counter(
    "cellwarden_analyses", "Measurements analysed, by assay and model.", ["assay", "model"]
)
_ALERTS = Counter("cellwarden_alerts", "Results that raise an alert or fail a check.", ["assay"])


class Analyst:
    def __init__(self, blobs: Blobs, answer: Callable[..., Analysed]) -> None:
        self._blobs, self._answer = blobs, answer

    def handle(self, job: Event) -> Analysed:
        assert isinstance(job, MeasurementAcquired)
        assay = assays()[job.assay]
        options = assay.options.model_validate(job.options)
        with TemporaryDirectory(prefix="cellwarden-") as folder:
            source = self._blobs.restore(job.project_id, job.manifest, Path(folder))
            _refuse_notice(source)
            analysis, version = self._analyse(job, assay, source, options)
            arrays = self._blobs.put(job.project_id, analysis.npz())
        _ANALYSES.labels(assay.name, "promoted" if version else "default").inc()
        if alert := assay.summarise(analysis.result).standing == "bad":
            _ALERTS.labels(assay.name).inc()
        return self._answer(
            **job.address,
            manifest=job.manifest,
            parameters=options.model_dump(mode="json"),
            code_version=__version__,
            protocol=assay.protocol(analysis),
            values=analysis.result.model_dump(mode="json"),
            arrays=arrays,
            model_version=version,
            alert=alert,
            part=assay.part(analysis.result),
            series=assay.series(analysis.result),
        )

    def _analyse(
        self, job: MeasurementAcquired, assay: Assay[Any, Any], source: Source, options: Strict
    ) -> tuple[Analysis[Any], int | None]:
        """With the first of the job's models that serves the measurement, or else with none."""
        reasons = []
        for promoted in job.models:
            model = self._blobs.model(job.project_id, promoted.files)
            try:
                return applying.analyse(assay, source, options, model), promoted.version
            except UnfitModelError as error:
                reasons.append(f"Model {promoted.version} was not used: {error}.")
        return applying.warned(assay.analyse(source, options), *reasons), None


def _refuse_notice(source: Source) -> None:
    """The assay's reader would only say that a note is no measurement."""
    if source.path.name == NOTICE and source.path in source.files:
        with source.path.open(encoding="utf-8", errors="replace") as note:
            words = note.readline(_LONGEST_NOTICE).replace("\0", "").strip()
        raise InputError(f"the gateway could not send {words}")


def serve(service: str, answer: type[Analysed]) -> None:
    settings = Settings.load()
    blobs = Blobs(settings)
    # Prometheus sees no increase in a series that begins at 1.
    for assay in assays().values():
        if assay.worker == service:
            _ALERTS.labels(assay.name)
    Worker(service, Analyst(blobs, answer).handle, settings, {"blobs": blobs.check}).serve()
