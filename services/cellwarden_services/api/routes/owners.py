"""What only the facility's owners may do."""

from fastapi import APIRouter

from cellwarden.platform import rest
from cellwarden_services.api.access import Here, Who
from cellwarden_services.api.records import audit, passwords, projects, users
from cellwarden_services.api.routes.parameters import Paging

router = APIRouter(tags=["owners"])


@router.post("/projects")
def create_project(here: Here, who: Who, wanted: rest.NewProject) -> rest.Project:
    """Make a project, or give the one that has this name."""
    return projects.find_or_create(here.database, who.name, wanted.name)


@router.get("/users")
def list_users(here: Here) -> list[rest.User]:
    """List everyone who can log in."""
    return users.everyone(here.database)


@router.post("/users/{user_id}/password")
def reset_password(here: Here, who: Who, user_id: rest.Id) -> rest.Password:
    """Give a user a new, generated password, and end their sessions."""
    password = passwords.generate()
    users.set_password(here.database, who.name, user_id, password)
    return rest.Password(password=password)


@router.get("/audit")
def list_facility_audit(here: Here, paging: Paging) -> rest.Page[rest.AuditEntry]:
    """List what was done to users and to owners' tokens."""
    return audit.page(here.database, None, paging)
