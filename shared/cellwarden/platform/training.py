"""What the API leaves in the blob store for a trainer."""

import hashlib
from typing import Literal

from cellwarden.assay import Strict
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.events import Json
from cellwarden.platform.manifest import Digest


class TrainingSample(Strict):
    measurement_id: str
    result_id: str
    name: str
    label: str
    group: str | None
    values: Json
    arrays: Digest


class TrainingSet(Strict):
    """The labelled samples as they were when a training was asked for."""

    format_version: Literal[1] = 1
    samples: tuple[TrainingSample, ...]


def call_off(blobs: Blobs, project_id: str, job_id: str) -> None:
    """Tell whoever has this job, or takes it later, to drop it.

    A message would reach neither a trainer that is busy nor one that has yet to start.
    """
    blobs.put(project_id, _notice(job_id))


def is_called_off(blobs: Blobs, project_id: str, job_id: str) -> bool:
    return blobs.size(project_id, hashlib.sha256(_notice(job_id)).hexdigest()) is not None


def _notice(job_id: str) -> bytes:
    return f"job {job_id} is called off".encode()
