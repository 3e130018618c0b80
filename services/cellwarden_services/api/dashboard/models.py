"""Trainings, and the models that they made."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from cellwarden.platform import rest
from cellwarden_services.api.dashboard.rendering import PageRoute, Visiting
from cellwarden_services.api.records import models, trainings

router = APIRouter(prefix="/models", route_class=PageRoute)
_SIDE_BY_SIDE = 8


@router.get("")
def registry(visit: Visiting, before: rest.Id | None = None) -> Response:
    database, project_id = visit.here.database, visit.project.id
    latest = trainings.page(database, project_id, rest.Paging(limit=20)).items
    return visit.page(
        "models.html",
        page=models.page(database, project_id, rest.Paging(before=before, limit=20)),
        # An earlier failure is old news once there is a later training.
        trainings=[t for t in latest if not t.finished or (t is latest[0] and t.failure)],
    )


@router.get("/new")
def new_training(visit: Visiting) -> Response:
    choices = trainings.trainable(visit.here.database, visit.project.id)
    return visit.page("train.html", choices=choices)


@router.get("/compare")
def compare(
    visit: Visiting, version: Annotated[list[rest.Version], Query(max_length=_SIDE_BY_SIDE)]
) -> Response:
    found = [models.find(visit.here.database, visit.project.id, v) for v in sorted(set(version))]
    return visit.page("model_comparison.html", models=found)


@router.get("/{version}")
def card(visit: Visiting, version: rest.Version) -> Response:
    model = models.find(visit.here.database, visit.project.id, version)
    return visit.page("model.html", model=model)
