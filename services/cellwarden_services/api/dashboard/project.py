"""The pages about a project as a whole."""

from fastapi import APIRouter, Depends, Response

from cellwarden.platform import rest
from cellwarden_services.api.access import administer
from cellwarden_services.api.dashboard.rendering import PageRoute, Visiting
from cellwarden_services.api.records import audit, listing, tokens, trainings, users
from cellwarden_services.api.routes.parameters import Paging

router = APIRouter(route_class=PageRoute)


@router.get("")
def overview(visit: Visiting) -> Response:
    overview = visit.here.overview(visit.project.id)
    return visit.page("overview.html", overview=overview, withdrawn=visit.withdrawn())


@router.get("/failures")
def failures(visit: Visiting, paging: Paging) -> Response:
    database, project_id = visit.here.database, visit.project.id
    return visit.page(
        "failures.html",
        page=listing.page(database, project_id, rest.Listing(state="failed", **dict(paging))),
        trainings=trainings.page(database, project_id, rest.Paging(limit=10), ("failed",)).items,
    )


@router.get("/audit")
def audit_trail(visit: Visiting, paging: Paging) -> Response:
    return visit.page("audit.html", page=audit.page(visit.here.database, visit.project.id, paging))


@router.get("/access", dependencies=[Depends(administer)])
def access(visit: Visiting) -> Response:
    database, project_id = visit.here.database, visit.project.id
    members, issued = users.members(database, project_id), tokens.of(database, project_id)
    return visit.page("access.html", members=members, tokens=issued)
