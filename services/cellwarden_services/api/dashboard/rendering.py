"""Turns a template into a page, and a refusal into one that a person can read."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined

from cellwarden import __version__
from cellwarden.assay import Analysis, assays
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.dashboard import presenting
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.intake import describe
from cellwarden_services.api.records import audit, models, projects
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.projects import Caller

_HEADERS = {
    # Plotly writes its own style rules and saves a picture through a blob.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)
_TEMPLATES.globals |= {"version": __version__, "rest": rest, "assays": assays, "show": presenting}


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status, _HEADERS)


@dataclass(frozen=True)
class Visit:
    """A member's request for a page of one project."""

    here: Here
    who: Who
    project: InProject
    request: Request

    @property
    def home(self) -> str:
        return f"/p/{self.project.id}"

    def page(self, template: str, **values: Any) -> HTMLResponse:
        return render(
            template,
            **frame(self.here, self.who),
            project=self.project,
            home=self.home,
            api=f"{rest.PREFIX}/projects/{self.project.id}",
            query=self.query,
            **values,
        )

    def trail(self, subject_id: str) -> Sequence[rest.AuditEntry]:
        latest = rest.Paging(limit=20)
        return audit.page(self.here.database, self.project.id, latest, subject_id).items

    def withdrawn(self) -> set[int]:
        """For the pages that show results."""
        return models.withdrawn(self.here.database, self.project.id)

    def analysis(self, assay: str, result: rest.Result | None) -> Analysis[Any]:
        if result is None:
            raise NotFoundError("result")
        return self.here.analysis(self.project.id, assay, result)

    def query(self, **changes: object) -> str:
        """This page's query string with some keys changed; None removes one."""
        kept = [(k, v) for k, v in self.request.query_params.multi_items() if k not in changes]
        return "?" + urlencode([(k, v) for k, v in (*kept, *changes.items()) if v])


Visiting = Annotated[Visit, Depends()]


def frame(here: Facility, who: Caller) -> dict[str, Any]:
    """What the navigation needs."""
    return {"who": who, "projects": projects.of(here.database, who)}


class PageRoute(APIRoute):
    """Sends a stranger to the login, and shows any other refusal as a page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as error:
                if error.status_code != HTTPStatus.UNAUTHORIZED:
                    return refusal(error.status_code, error.detail)
                wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
                return RedirectResponse(f"/login?next={quote(wanted, safe='')}", 303)
            except NotFoundError as error:
                return refusal(404, str(error))
            except RequestValidationError as error:
                return refusal(422, f"the address is not valid ({describe(error.errors())})")
            except OutageError as error:
                return refusal(503, f"{error}; try again in a moment")

        return handler


def refusal(status: int, cause: str) -> HTMLResponse:
    return render("refusal.html", status, title=HTTPStatus(status).phrase, cause=cause)
