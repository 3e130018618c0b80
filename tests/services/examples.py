"""Records made without the API."""

import uuid

from cellwarden.platform.events import SpectrumFitted
from cellwarden.platform.rest import Submission
from cellwarden_services.api.records import measurements, projects

DIGEST = "0" * 64
SUBMISSION = Submission(
    assay="relaxometry",
    sample_name="Probe ä 5 µl '🧫'",
    manifest={"path": "x", "files": [{"name": "x", "sha256": DIGEST, "size_bytes": 0}]},
)


def accept(database, key=None):
    project = projects.find_or_create(database, "lab")
    return measurements.accept(database, project.id, key or uuid.uuid4().hex, SUBMISSION, DIGEST)


def fitted(event, **values):
    return SpectrumFitted(
        measurement_id=event.measurement_id,
        attempt=event.attempt,
        manifest=DIGEST,
        parameters={},
        code_version="0",
        values=values,
        arrays=DIGEST,
    )
