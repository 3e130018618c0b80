"""Health, which needs no login."""

from fastapi import APIRouter, Response

from cellwarden.platform import rest
from cellwarden_services.api.access import Here

router = APIRouter(tags=["health"])


@router.get("/health", responses={503: {"model": rest.Health}})
def health(here: Here, response: Response) -> rest.Health:
    """Say whether measurements are accepted, and which servers answer."""
    found = here.health()
    response.status_code = 200 if found.accepting else 503
    return found
