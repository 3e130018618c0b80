"""A project's models."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from cellwarden.learning.model import LOGS
from cellwarden.platform import rest
from cellwarden_services.api import downloads
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records import models
from cellwarden_services.api.routes.parameters import Paging

router = APIRouter(prefix="/models", tags=["models"])
for_admins = APIRouter(prefix="/models", tags=["models"])


@router.get("")
def list_models(here: Here, project: InProject, paging: Paging) -> rest.Page[rest.Model]:
    """List models, newest first."""
    return models.page(here.database, project.id, paging)


@router.get("/{version}")
def get_model(here: Here, project: InProject, version: rest.Version) -> rest.Model:
    """Show a model with its card."""
    return models.find(here.database, project.id, version)


@router.get("/{version}/download", **downloads.ROUTE)
def download_model(here: Here, project: InProject, version: rest.Version) -> StreamingResponse:
    """Fetch a zip of the folder that `--model` takes, with any TensorBoard logs."""
    model = models.find(here.database, project.id, version)
    files = model.files | {f"{LOGS}/{name}": digest for name, digest in model.logs.items()}
    return downloads.archive(here.blobs, project.id, files, f"{project.name} model {version}")


@for_admins.post("/{version}/promote")
def promote(here: Here, who: Who, project: InProject, version: rest.Version) -> rest.Model:
    """From now on, use this model for the new samples of its assay and protocol."""
    return models.promote(here.database, project.id, who.name, version)


@for_admins.post("/{version}/rollback")
def roll_back(here: Here, who: Who, project: InProject, version: rest.Version) -> rest.RolledBack:
    """Withdraw a promoted model, so that the one promoted before it serves again."""
    return models.roll_back(here.database, project.id, who.name, version)
