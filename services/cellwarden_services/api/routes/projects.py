"""Finding and making projects."""

from fastapi import APIRouter, HTTPException

from cellwarden.platform import rest
from cellwarden_services.api.access import Here, Who, enter_project
from cellwarden_services.api.records import projects

router = APIRouter(tags=["projects"])


@router.post("/projects")
def open_project(here: Here, who: Who, choice: rest.ProjectChoice) -> rest.Project:
    """Find a project by name. An owner's token creates it if it is new."""
    if who.project_id is None:
        return projects.find_or_create(here.database, choice.name or "default")
    own = enter_project(here, who, who.project_id)
    if choice.name not in (None, own.name):
        raise HTTPException(403, f"this token opens only the project {own.name!r}")
    return own
