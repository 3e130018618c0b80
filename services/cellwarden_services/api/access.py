"""Who is calling, and what they may do. `app.py` puts these in front of whole routers."""

import secrets
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import audit, logins, projects, tokens
from cellwarden_services.api.records.projects import Caller

COOKIE = "cellwarden_session"
CSRF_HEADER = "X-CSRF-Token"
_READS = ("GET", "HEAD")
_bearer = HTTPBearer(auto_error=False, description="A token from `cellwarden token`.")


async def _facility(request: Request) -> Facility:
    facility: Facility = request.app.state.facility
    return facility


Here = Annotated[Facility, Depends(_facility)]


def identify(
    here: Here,
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Caller | None:
    if bearer is not None:
        owner = here.settings.owner_token
        if owner and _same(bearer.credentials, owner.get_secret_value()):
            return Caller(audit.COMMAND_LINE, owner=True)
        return tokens.identify(here.database, bearer.credentials)
    cookie = request.cookies.get(COOKIE)
    return logins.identify(here.database, cookie) if cookie else None


Anyone = Annotated[Caller | None, Depends(identify)]


async def authenticate(who: Anyone, request: Request) -> Caller:
    if who is None:
        detail = "log in, or send a valid bearer token; `cellwarden token` makes one"
        raise HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})
    # A browser adds the cookie to a request that another site starts, but cannot add this header.
    given = request.headers.get(CSRF_HEADER, "")
    if who.csrf_token and request.method not in _READS and not _same(given, who.csrf_token):
        raise HTTPException(403, f"the {CSRF_HEADER} header is missing or stale; reload the page")
    return who


Who = Annotated[Caller, Depends(authenticate)]


def enter_project(here: Here, who: Who, request: Request, project_id: rest.Id) -> rest.Project:
    """Any member may read, and an operator may write."""
    project = projects.enter(here.database, who, project_id)
    require(project, "viewer" if request.method in _READS else "operator")
    return project


InProject = Annotated[rest.Project, Depends(enter_project)]


async def administer(project: InProject) -> None:
    require(project, "admin")


async def own_facility(who: Who) -> None:
    if not who.owner:
        raise HTTPException(403, "only an owner of the facility may do this")


def require_for(project: rest.Project, wanted: rest.Filter) -> None:
    """Only an admin sees deleted samples."""
    require(project, "admin" if wanted.deleted else "viewer")


def require(project: rest.Project, role: rest.Role) -> None:
    if not project.allows(role):
        raise HTTPException(403, f"this needs the {role} role, and yours is {project.role}")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
