"""Several samples on the same axes."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from cellwarden.assay import Compared, assays
from cellwarden.platform import rest
from cellwarden_services.api import pooling
from cellwarden_services.api.dashboard.presenting import as_json
from cellwarden_services.api.dashboard.rendering import PageRoute, Visit, Visiting
from cellwarden_services.api.records import listing

router = APIRouter(prefix="/compare", route_class=PageRoute)
_MOST = 500


class _Choice(rest.Filter):
    id: tuple[rest.Id, ...] = Field(default=(), max_length=_MOST)
    """These samples, in place of the newest that the filter leaves."""


Choice = Annotated[_Choice, Query()]


@router.get("")
def compare(visit: Visiting, wanted: Choice) -> Response:
    facets = listing.facets(visit.here.database, visit.project.id)
    simulated = [bool(result.values.get("simulated")) for _, result in _rows(visit, wanted)]
    counts = {"count": len(simulated), "simulated": sum(simulated), "most": _MOST}
    return visit.page("compare.html", wanted=wanted, facets=facets, **counts)


@router.get("/plots")
def plots(visit: Visiting, wanted: Choice) -> Response:
    by_assay: dict[str, list[Compared[Any]]] = {}
    for row, result in _rows(visit, wanted):
        sample = pooling.compared(visit.here, visit.project.id, row, result)
        by_assay.setdefault(row.assay, []).append(sample)
    drawn = (plot for name, some in by_assay.items() for plot in assays()[name].compare(some))
    return JSONResponse([as_json(plot) for plot in drawn])


def _rows(visit: Visit, wanted: _Choice) -> list[tuple[rest.Row, rest.Result]]:
    database, project_id = visit.here.database, visit.project.id
    if wanted.id:
        rows = listing.rows(database, project_id, wanted.id)
    else:
        newest = rest.Listing(**wanted.model_dump(exclude={"id", "deleted"}), limit=_MOST)
        rows = list(listing.page(database, project_id, newest).items)
    return [(row, row.result) for row in rows if row.result]
