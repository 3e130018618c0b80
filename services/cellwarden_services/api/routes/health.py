"""Health, for programs and for a browser. These routes alone need no token."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from cellwarden.assay import assays
from cellwarden.platform import rest
from cellwarden.platform.monitor import OK, run_checks
from cellwarden_services.api.access import Here

router = APIRouter(tags=["health"])
_PAGE = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template(
    "health.html"
)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


@router.get(f"{rest.PREFIX}/health", responses={503: {"model": rest.Health}})
def health(here: Here, response: Response) -> rest.Health:
    """Say whether measurements are accepted, and which servers answer."""
    checks = run_checks(here.worker.checks)
    accepting = all(checks[name] == OK for name in here.stores)
    response.status_code = 200 if accepting else 503
    return rest.Health(accepting=accepting, checks=checks)


@router.get("/", response_class=HTMLResponse, include_in_schema=False)
def health_page(here: Here, response: Response) -> str:
    response.headers["Content-Security-Policy"] = _POLICY
    return _PAGE.render(health=health(here, response), ok=OK, assays=assays(), prefix=rest.PREFIX)
