"""A project's experiments."""

from fastapi import APIRouter

from cellwarden.platform import rest
from cellwarden_services.api import intake, pooling
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records import experiments
from cellwarden_services.api.routes.parameters import Paging, RetryKey

router = APIRouter(prefix="/experiments", tags=["experiments"])
for_admins = APIRouter(prefix="/experiments", tags=["experiments"])


@router.post("", status_code=201)
def create_experiment(
    here: Here, who: Who, project: InProject, wanted: rest.NewExperiment, key: RetryKey
) -> rest.Experiment:
    """Group measurements of one assay."""
    if wanted.assay:
        intake.assay_named(wanted.assay)
    return experiments.create(here.database, project.id, who.name, key, wanted, wanted)


@router.get("")
def list_experiments(here: Here, project: InProject, paging: Paging) -> rest.Page[rest.Experiment]:
    """List experiments, newest first."""
    return experiments.page(here.database, project.id, paging)


@router.get("/{experiment_id}")
def get_experiment(here: Here, project: InProject, experiment_id: rest.Id) -> rest.ExperimentState:
    """Show what the measurements give together as they now are, and which are missing."""
    return pooling.state(here, project.id, experiment_id)


@router.post("/{experiment_id}/add")
def add_measurements(
    here: Here, who: Who, project: InProject, experiment_id: rest.Id, wanted: rest.Enrolment
) -> rest.Changed:
    """Add measurements: all of them, or none."""
    ids = experiments.enrol(here.database, project.id, who.name, experiment_id, wanted)
    return rest.Changed(ids=tuple(ids))


@router.post("/{experiment_id}/remove")
def remove_measurements(
    here: Here, who: Who, project: InProject, experiment_id: rest.Id, chosen: rest.Selection
) -> rest.Changed:
    """Take measurements out. They stay in the project."""
    ids = experiments.withdraw(here.database, project.id, who.name, experiment_id, chosen.ids)
    return rest.Changed(ids=tuple(ids))


@router.post("/{experiment_id}/repeat", status_code=204)
def repeat_part(
    here: Here, who: Who, project: InProject, experiment_id: rest.Id, wanted: rest.Repetition
) -> None:
    """Forget a part's steps, so that a machine can start it anew."""
    experiments.repeat(here.database, project.id, who.name, experiment_id, wanted)


@router.post("/{experiment_id}/rename", status_code=204)
def rename_experiment(
    here: Here, who: Who, project: InProject, experiment_id: rest.Id, new: rest.Renaming
) -> None:
    """Give an experiment another name."""
    experiments.rename(here.database, project.id, who.name, experiment_id, new.name)


@for_admins.post("/{experiment_id}/delete", status_code=204)
def delete_experiment(here: Here, who: Who, project: InProject, experiment_id: rest.Id) -> None:
    """Hide an experiment. Its measurements stay."""
    experiments.set_deleted(here.database, project.id, who.name, experiment_id, deleted=True)


@for_admins.post("/{experiment_id}/restore", status_code=204)
def restore_experiment(here: Here, who: Who, project: InProject, experiment_id: rest.Id) -> None:
    """Bring back a deleted experiment, whose id is in the audit trail."""
    experiments.set_deleted(here.database, project.id, who.name, experiment_id, deleted=False)
