"""Puts the routes behind their guards, and gives each kind of error its status."""

import sys
from functools import partial

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from cellwarden import __version__
from cellwarden.assay import Strict
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden_services.api.access import authenticate, enter_project
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.intake import describe
from cellwarden_services.api.records.measurements import ReusedKeyError
from cellwarden_services.api.routes import files, health, measurements, projects

_MAX_JSON_BYTES = 16 << 20
_STATUSES = {
    ClientDisconnect: 400,
    ReusedKeyError: 409,
    InputError: 422,
    RequestValidationError: 422,
    OutageError: 503,
}


class Problem(Strict):
    """The body of every refusal."""

    detail: str


def create_app(facility: Facility) -> FastAPI:
    limit = facility.settings.max_upload_bytes
    app = FastAPI(
        title="Cellwarden",
        version=__version__,
        description=f"Upload each file (at most {limit:,} bytes), then submit their manifest.",
        # FastAPI's own route would need no token, and its viewers load from a CDN.
        openapi_url=None,
        max_body_size=_MAX_JSON_BYTES,
    )
    app.state.facility = facility
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, partial(_refuse, status))

    inside = APIRouter(prefix="/projects/{project_id}", dependencies=[Depends(enter_project)])
    # The route enforces the upload limit itself, so that its refusal can state it.
    inside.include_router(files.router, max_body_size=sys.maxsize)
    inside.include_router(measurements.router)

    guarded = APIRouter(
        prefix=rest.PREFIX,
        dependencies=[Depends(authenticate)],
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    guarded.include_router(projects.router)
    guarded.include_router(inside)

    @guarded.get("/openapi.json", include_in_schema=False)
    def describe_api() -> JSONResponse:
        return JSONResponse(app.openapi())

    app.include_router(health.router)
    app.include_router(guarded)
    return app


async def _refuse(status: int, _: Request, error: Exception) -> JSONResponse:
    detail = describe(error.errors()) if isinstance(error, RequestValidationError) else str(error)
    return JSONResponse(Problem(detail=detail).model_dump(), status)
