"""The grading of tiles by people. A grader is whoever calls, by the name in the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Query

from cellwarden.platform import rest
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.grading import standings, tiles

router = APIRouter(tags=["grades"])


@router.get("/grading/{assay}")
def get_grading(here: Here, project: InProject, assay: rest.Name) -> rest.Grading:
    """Show the graders' agreement, and a model's held-out score beside each one's."""
    return standings.state(here, project.id, assay)


@router.get("/grading/{assay}/tiles")
def next_tiles(
    here: Here,
    who: Who,
    project: InProject,
    assay: rest.Name,
    wanted: Annotated[rest.TileRequest, Query()],
) -> list[rest.Tile]:
    """Fetch the next tiles that the caller has not graded. Fewer than `limit` are the last."""
    return tiles.next_tiles(here, project.id, assay, who.name, wanted)


@router.patch("/measurements/{measurement_id}/grades", status_code=204)
def grade_tiles(
    here: Here, who: Who, project: InProject, measurement_id: rest.Id, given: rest.Grades
) -> None:
    """Store, change or withdraw the caller's own grades: all of them, or none."""
    tiles.save(here, project.id, measurement_id, who.name, given)
