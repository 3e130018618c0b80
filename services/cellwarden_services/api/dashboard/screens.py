"""Designing a screen, running it, and reading its result."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from cellwarden.assay import assays
from cellwarden.platform import rest
from cellwarden.screens import bench, design
from cellwarden_services.api import screens
from cellwarden_services.api.dashboard.presenting import as_json
from cellwarden_services.api.dashboard.rendering import PageRoute, Visiting
from cellwarden_services.api.records import listing, machines
from cellwarden_services.api.records.errors import NotFoundError

router = APIRouter(prefix="/screens", route_class=PageRoute)
_Lid = Annotated[int, Query(ge=1)]


@router.get("/new")
def new_screen(visit: Visiting, like: rest.Id | None = None) -> Response:
    given = screens.plan_of(visit.here, visit.project.id, like).design.model_dump() if like else {}
    return visit.page("design.html", given=given, kinds=design)


@router.get("/{experiment_id}")
def screen(visit: Visiting, experiment_id: rest.Id, lid: _Lid = 1) -> Response:
    found = screens.find(visit.here, visit.project.id, experiment_id)
    everyone = machines.of(visit.here.database, visit.project.id)
    return visit.page(
        "screen.html",
        experiment=found,
        shown=_lid(found, lid),
        printers=[machine for machine in everyone if machine.status.kind == rest.PRINTER],
        bench=bench,
        trail=visit.trail(found.id),
    )


@router.get("/{experiment_id}/map")
def lid_map(visit: Visiting, experiment_id: rest.Id, lid: _Lid = 1) -> Response:
    """The layout, and once the lid is analysed its pictures."""
    found = screens.find(visit.here, visit.project.id, experiment_id)
    if (measured := _lid(found, lid).measurement) and measured.result_id:
        (row,) = listing.rows(visit.here.database, visit.project.id, [measured.id])
        drawn = assays()[row.assay].plots(visit.analysis(row.assay, row.result))[0]
    else:
        drawn = bench.lid_map(found.plan, lid)
    return JSONResponse([as_json(drawn)])


def _lid(screen: rest.Screen, number: int) -> rest.LidState:
    if number > len(screen.lids):
        raise NotFoundError("lid")
    return screen.lids[number - 1]
