"""Runs an assay on a measurement's files, exactly as its own command would."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from cellwarden import __version__
from cellwarden.assay import assays
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.events import Event, MeasurementAcquired, SpectrumFitted
from cellwarden.platform.settings import Settings
from cellwarden.platform.worker import Worker


def fit(blobs: Blobs, event: Event) -> SpectrumFitted:
    assert isinstance(event, MeasurementAcquired)
    assay = assays()[event.assay]
    options = assay.options.model_validate(event.options)
    with TemporaryDirectory(prefix="cellwarden-") as folder:
        source = blobs.restore(event.project_id, event.manifest, Path(folder))
        analysis = assay.analyse(source, options)
        arrays = blobs.put(event.project_id, analysis.npz())
    return SpectrumFitted(
        **event.address,
        manifest=event.manifest,
        parameters=options.model_dump(mode="json"),
        code_version=__version__,
        protocol=assay.protocol(analysis),
        values=analysis.result.model_dump(mode="json"),
        arrays=arrays,
    )


def serve() -> None:
    settings = Settings.load()
    blobs = Blobs(settings)
    Worker("fitter", partial(fit, blobs), settings, {"blobs": blobs.check}).serve()
