"""Experiments, and the machines that carry them out."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse, RedirectResponse

from cellwarden.platform import rest
from cellwarden_services.api import pooling
from cellwarden_services.api.dashboard.presenting import as_json
from cellwarden_services.api.dashboard.rendering import PageRoute, Visiting
from cellwarden_services.api.records import experiments, machines
from cellwarden_services.api.routes.parameters import Paging

router = APIRouter(route_class=PageRoute)


@router.get("/experiments")
def every_experiment(visit: Visiting, paging: Paging) -> Response:
    database, project_id = visit.here.database, visit.project.id
    page = experiments.page(database, project_id, paging)
    counts = experiments.measured(database, [one.id for one in page.items])
    return visit.page("experiments.html", page=page, measured=counts)


@router.get("/experiments/{experiment_id}")
def experiment(visit: Visiting, experiment_id: rest.Id) -> Response:
    found = pooling.state(visit.here, visit.project.id, experiment_id)
    if found.kind == "screen":
        return RedirectResponse(f"{visit.home}/screens/{found.id}", 303)
    return visit.page("experiment.html", experiment=found, trail=visit.trail(found.id))


@router.get("/experiments/{experiment_id}/plots")
def plots(visit: Visiting, experiment_id: rest.Id) -> Response:
    drawn = pooling.plots(visit.here, visit.project.id, experiment_id)
    return JSONResponse([as_json(plot) for plot in drawn])


@router.get("/machines")
def every_machine(visit: Visiting) -> Response:
    return visit.page("machines.html", machines=machines.of(visit.here.database, visit.project.id))
