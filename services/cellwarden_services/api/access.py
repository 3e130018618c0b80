"""Who is calling, and which project they may enter."""

import secrets
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import projects
from cellwarden_services.api.records.projects import Caller

_bearer = HTTPBearer(auto_error=False, description="A token from `cellwarden token`.")


async def _facility(request: Request) -> Facility:
    facility: Facility = request.app.state.facility
    return facility


Here = Annotated[Facility, Depends(_facility)]


def authenticate(
    here: Here, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    if bearer is not None:
        token, owner = bearer.credentials, here.settings.owner_token
        if owner and secrets.compare_digest(token.encode(), owner.get_secret_value().encode()):
            return Caller(project_id=None)
        if caller := projects.identify(here.database, token):
            return caller
    detail = "a valid bearer token is needed; `cellwarden token` makes one"
    raise HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})


Who = Annotated[Caller, Depends(authenticate)]


def enter_project(here: Here, who: Who, project_id: rest.Id) -> rest.Project:
    """Another's project looks the same as one that does not exist."""
    if who.project_id in (None, project_id) and (found := projects.find(here.database, project_id)):
        return found
    raise HTTPException(404, "there is no such project")


InProject = Annotated[rest.Project, Depends(enter_project)]
