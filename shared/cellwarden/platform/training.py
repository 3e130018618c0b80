"""What the API leaves in the blob store for a trainer."""

import hashlib
from typing import Literal

from cellwarden.assay import Strict
from cellwarden.platform.blobs import Blobs
from cellwarden.platform.events import Json
from cellwarden.platform.manifest import Digest
from cellwarden.platform.rest.corrections import Point


class TrainingSample(Strict):
    measurement_id: str
    result_id: str
    name: str
    group: str | None
    values: Json
    arrays: Digest


class LabelledSample(TrainingSample):
    label: str
    cytometry: str | None = None


class CorrectedSample(TrainingSample):
    manifest: Digest
    parameters: Json
    dots: dict[str, tuple[Point, ...]]
    """Of each corrected image, by its name."""


class GradedSample(TrainingSample):
    line: str | None
    votes: dict[str, dict[str, str]]
    """By the tile's name, and then by grader."""


AnySample = LabelledSample | CorrectedSample | GradedSample


class TrainingSet(Strict):
    """The samples as they were when a training was asked for."""

    format_version: Literal[1] = 1
    samples: tuple[AnySample, ...]


def call_off(blobs: Blobs, project_id: str, job_id: str) -> None:
    """Tell whoever has this job, or takes it later, to drop it.

    A message would reach neither a trainer that is busy nor one that has yet to start.
    """
    blobs.put(project_id, _notice(job_id))


def is_called_off(blobs: Blobs, project_id: str, job_id: str) -> bool:
    return blobs.size(project_id, hashlib.sha256(_notice(job_id)).hexdigest()) is not None


def _notice(job_id: str) -> bytes:
    return f"job {job_id} is called off".encode()
