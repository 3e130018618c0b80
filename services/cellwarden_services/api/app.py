"""Puts the routes behind their guards, and gives each kind of error its status."""

import sys
from functools import partial

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from cellwarden import __version__
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden_services.api import dashboard
from cellwarden_services.api.access import administer, authenticate, enter_project, own_facility
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.intake import describe
from cellwarden_services.api.records.errors import ConflictError, NotFoundError, ThrottledError
from cellwarden_services.api.routes import (
    account,
    experiments,
    exports,
    files,
    grades,
    health,
    images,
    machines,
    measurements,
    members,
    models,
    owners,
    projects,
    screens,
    trainings,
)

_MAX_JSON_BYTES = 16 << 20
_MAX_LOGIN_BYTES = 16 << 10
_STATUSES = {
    ClientDisconnect: 400,
    NotFoundError: 404,
    ConflictError: 409,
    InputError: 422,
    RequestValidationError: 422,
    ThrottledError: 429,
    OutageError: 503,
}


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
    # These routes enforce their limits themselves, so that a refusal can state them.
    inside.include_router(files.router, max_body_size=sys.maxsize)
    for part in (
        projects,
        measurements,
        images,
        grades,
        trainings,
        models,
        experiments,
        screens,
        machines,
        exports,
    ):
        inside.include_router(part.router)
    for part in (measurements, models, members, experiments, machines):
        inside.include_router(part.for_admins, dependencies=[Depends(administer)])

    guarded = APIRouter(dependencies=[Depends(authenticate)])
    guarded.include_router(account.router)
    guarded.include_router(owners.router, dependencies=[Depends(own_facility)])
    guarded.include_router(inside)

    @guarded.get("/openapi.json", include_in_schema=False)
    def describe_api() -> JSONResponse:
        return JSONResponse(app.openapi())

    api = APIRouter(responses={"4XX": {"model": rest.Problem}, 503: {"model": rest.Problem}})
    api.include_router(health.router)
    api.include_router(account.for_anyone, max_body_size=_MAX_LOGIN_BYTES)
    api.include_router(guarded)
    app.include_router(api, prefix=rest.PREFIX)
    dashboard.mount(app)
    return app


async def _refuse(status: int, _: Request, error: Exception) -> JSONResponse:
    detail = describe(error.errors()) if isinstance(error, RequestValidationError) else str(error)
    return JSONResponse(rest.Problem(detail=detail).model_dump(), status)
