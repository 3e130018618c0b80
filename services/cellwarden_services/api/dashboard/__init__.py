"""The pages. They only read: every change that a page makes is a call to the REST API."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse
from starlette.routing import Mount, Route, Router

from cellwarden.platform import rest
from cellwarden_services.api.access import authenticate, enter_project
from cellwarden_services.api.dashboard import (
    account,
    comparison,
    experiments,
    grading,
    models,
    project,
    samples,
    screens,
)
from cellwarden_services.api.dashboard.rendering import refusal

_KEPT_A_WEEK = {"Cache-Control": "max-age=604800"}


def mount(app: FastAPI) -> None:
    guarded = APIRouter(dependencies=[Depends(authenticate)])
    guarded.include_router(account.router)
    for part in (project, samples, comparison, experiments, screens, grading, models):
        guarded.include_router(
            part.router, prefix="/p/{project_id}", dependencies=[Depends(enter_project)]
        )
    for router in (account.for_anyone, guarded):
        app.include_router(router, include_in_schema=False)
    app.add_exception_handler(404, _not_found)

    plotly = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
    static = Router(
        [
            Route("/plotly.min.js", lambda _: FileResponse(plotly, headers=_KEPT_A_WEEK)),
            Mount("/shared", StaticFiles(packages=[("cellwarden.report", "templates/shared")])),
        ],
        default=StaticFiles(directory=Path(__file__).parent / "static"),
    )
    app.mount("/static", GZipMiddleware(static, compresslevel=4))


async def _not_found(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if request.url.path.startswith(rest.PREFIX):
        return await http_exception_handler(request, error)
    return refusal(404, "there is no page at this address")
