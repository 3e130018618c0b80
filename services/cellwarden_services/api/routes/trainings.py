"""A project's trainings."""

from contextlib import suppress

from fastapi import APIRouter

from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden.platform.training import call_off
from cellwarden_services.api import curriculum
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records import trainings
from cellwarden_services.api.routes.parameters import Paging, RetryKey

router = APIRouter(tags=["trainings"])


@router.get("/trainable")
def list_trainable(here: Here, project: InProject) -> list[rest.Trainable]:
    """Count the labelled, corrected and graded samples, for each assay and protocol."""
    return trainings.trainable(here.database, project.id)


@router.post("/trainings", status_code=202)
def start_training(
    here: Here, who: Who, project: InProject, request: rest.TrainingRequest, key: RetryKey
) -> rest.Training:
    """Accept a training. Once accepted, it ends in one model or a visible failure."""
    return curriculum.accept(here, project.id, who.name, key, request)


@router.get("/trainings")
def list_trainings(here: Here, project: InProject, paging: Paging) -> rest.Page[rest.Training]:
    """List trainings, newest first."""
    return trainings.page(here.database, project.id, paging)


@router.get("/trainings/{training_id}")
def get_training(here: Here, project: InProject, training_id: rest.Id) -> rest.Training:
    """Show how far a training has got, and its model or the cause of its failure."""
    return trainings.find(here.database, project.id, training_id)


@router.post("/trainings/{training_id}/cancel")
def cancel_training(
    here: Here, who: Who, project: InProject, training_id: rest.Id
) -> rest.Training:
    """Cancel a training that has not ended."""
    training = trainings.cancel(here.database, project.id, who.name, training_id)
    # Failing this, the trainer is called off when it next reports.
    with suppress(OutageError):
        call_off(here.blobs, project.id, training_id)
    return training
