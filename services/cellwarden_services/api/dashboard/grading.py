"""The graders' agreement, and the page on which they grade."""

from fastapi import APIRouter, Response

from cellwarden.platform import rest
from cellwarden_services.api.access import require
from cellwarden_services.api.dashboard.rendering import PageRoute, Visiting
from cellwarden_services.api.grading import standings
from cellwarden_services.api.grading.sides import gradable, side_of
from cellwarden_services.api.records import grades, listing

router = APIRouter(prefix="/grading", route_class=PageRoute)


@router.get("")
def graders(visit: Visiting) -> Response:
    every = [standings.state(visit.here, visit.project.id, assay) for assay in gradable()]
    return visit.page("graders.html", gradings=every)


@router.get("/{assay}")
def grade(visit: Visiting, assay: rest.Name, sample: rest.Id | None = None) -> Response:
    require(visit.project, "operator")
    side, place = side_of(assay), (visit.here.database, visit.project.id)
    if sample:
        listing.find(*place, sample)
    own = [vote.grade for vote in grades.of(*place, assay) if vote.grader == visit.who.name]
    graded = len(own) - own.count(rest.SKIPPED)
    return visit.page("grade.html", assay=assay, grades=side.grades, sample=sample, graded=graded)
