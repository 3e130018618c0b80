"""Records made without the API."""

import uuid
from concurrent.futures import ThreadPoolExecutor

from cellwarden.platform.events import SpectrumFitted
from cellwarden.platform.rest import Submission
from cellwarden_services.api.records import measurements, projects

DIGEST = "0" * 64
NAME = "Probe ä 5 µl '🧫'"


def lab(database, name="lab"):
    return projects.find_or_create(database, "ada", name).id


def accept(
    database, key=None, *, project="lab", name=NAME, instrument=None, assay="relaxometry", **fields
):
    submission = Submission(
        assay=assay,
        sample={"name": name, **fields},
        instrument=instrument,
        manifest={"path": "x", "files": [{"name": "x", "sha256": DIGEST, "size_bytes": 0}]},
    )
    key = key or uuid.uuid4().hex
    return measurements.accept(database, lab(database, project), "ada", key, submission, DIGEST)


def fitted(event, protocol="plain", **values):
    return SpectrumFitted(
        **event.address,
        manifest=DIGEST,
        parameters={},
        code_version="0",
        protocol=protocol,
        values=values,
        arrays=DIGEST,
    )


def together(function):
    with ThreadPoolExecutor(6) as threads:
        return list(threads.map(lambda _: function(), range(6)))
