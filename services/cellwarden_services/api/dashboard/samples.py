"""The list of samples, and each one's own pages."""

from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from cellwarden.assay import assays
from cellwarden.platform import rest
from cellwarden.report.pages import embedded, png
from cellwarden_services.api.access import require_for
from cellwarden_services.api.dashboard.presenting import as_json
from cellwarden_services.api.dashboard.rendering import PageRoute, Visit, Visiting
from cellwarden_services.api.dots import Dots, can_be_corrected
from cellwarden_services.api.records import corrections, enrolments, experiments, listing, models
from cellwarden_services.api.records.errors import NotFoundError

router = APIRouter(prefix="/samples", route_class=PageRoute)
_DRAWING = Lock()
"""Matplotlib is not safe on several threads."""


@router.get("")
def samples(visit: Visiting, wanted: Annotated[rest.Listing, Query()]) -> Response:
    require_for(visit.project, wanted)
    database, project_id = visit.here.database, visit.project.id
    return visit.page(
        "samples.html",
        wanted=wanted,
        filtered=any(getattr(wanted, name) for name in rest.Filter.model_fields),
        page=listing.page(database, project_id, wanted),
        facets=listing.facets(database, project_id),
        experiments=experiments.page(database, project_id, rest.Paging()).items,
        settings=visit.here.settings,
        withdrawn=visit.withdrawn(),
    )


@router.get("/{measurement_id}")
def sample(visit: Visiting, measurement_id: rest.Id, result: rest.Id | None = None) -> Response:
    measurement, shown = _find(visit, measurement_id, result)
    corrected = corrections.of(visit.here.database, visit.project.id, measurement_id)
    return visit.page(
        "sample.html",
        trail=visit.trail(measurement_id),
        experiments=enrolments.experiments_with(visit.here.database, measurement_id),
        corrected=corrected if can_be_corrected(measurement.assay) else None,
        **_judged(visit, measurement, shown),
    )


@router.get("/{measurement_id}/dots")
def dots(visit: Visiting, measurement_id: rest.Id) -> Response:
    own = Dots(visit.here, visit.project.id, measurement_id)
    if not (images := own.images()):
        raise NotFoundError("image")
    return visit.page("dots.html", measurement=own.measurement, images=images)


@router.get("/{measurement_id}/plots")
def plots(visit: Visiting, measurement_id: rest.Id, result: rest.Id | None = None) -> Response:
    measurement, shown = _find(visit, measurement_id, result)
    analysis = visit.analysis(measurement.assay, shown)
    return JSONResponse([as_json(plot) for plot in assays()[measurement.assay].plots(analysis)])


@router.get("/{measurement_id}/report")
def report(visit: Visiting, measurement_id: rest.Id, result: rest.Id | None = None) -> Response:
    """One page to print, with the figures of `--out`."""
    measurement, shown = _find(visit, measurement_id, result)
    analysis = visit.analysis(measurement.assay, shown)
    with _DRAWING:
        figures = assays()[measurement.assay].figures(analysis)
        pictures = {name: embedded(png(figure)) for name, figure in figures.items()}
    return visit.page("report.html", pictures=pictures, **_judged(visit, measurement, shown))


def _judged(
    visit: Visit, measurement: rest.Measurement, result: rest.Result | None
) -> dict[str, Any]:
    """A result, the model that judged it, and the version that would judge it now."""
    place = visit.here.database, visit.project.id
    version = result.model_version if result else None
    serving = result and models.find_serving(*place, measurement.assay, result.protocol)
    if result and serving and serving.card.simulated and not result.values.get("simulated"):
        serving = None
    return {
        "measurement": measurement,
        "result": result,
        "model": models.find(*place, version) if version else None,
        "serving": serving and serving.version,
        "withdrawn": visit.withdrawn(),
    }


def _find(
    visit: Visit, measurement_id: str, result_id: str | None
) -> tuple[rest.Measurement, rest.Result | None]:
    """The measurement with the named result, or else its latest."""
    measurement = listing.find(visit.here.database, visit.project.id, measurement_id)
    result = measurement.result_with(result_id)
    if result_id and result is None:
        raise NotFoundError("result")
    return measurement, result
