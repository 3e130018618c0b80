"""A project as a whole."""

from typing import Annotated

from fastapi import APIRouter, Query

from cellwarden.platform import rest
from cellwarden_services.api.access import Here, InProject
from cellwarden_services.api.records import audit, listing

router = APIRouter(tags=["projects"])


class _AuditListing(rest.Paging):
    subject_id: rest.Id | None = None


@router.get("/overview")
def show_overview(here: Here, project: InProject) -> rest.Overview:
    """Show the instruments, queues, workers, and recent results and failures."""
    return here.overview(project.id)


@router.get("/facets")
def list_facets(here: Here, project: InProject) -> rest.Facets:
    """List the assays, labels and instruments that the project's samples have."""
    return listing.facets(here.database, project.id)


@router.get("/audit")
def list_audit(
    here: Here, project: InProject, wanted: Annotated[_AuditListing, Query()]
) -> rest.Page[rest.AuditEntry]:
    """List who did what, newest first."""
    return audit.page(here.database, project.id, wanted, wanted.subject_id)
