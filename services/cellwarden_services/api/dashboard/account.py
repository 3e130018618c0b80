"""The pages that belong to no project."""

import re

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from cellwarden.platform import rest
from cellwarden_services.api.access import Here, Who
from cellwarden_services.api.dashboard.rendering import PageRoute, frame, render
from cellwarden_services.api.records import audit, projects, users

for_anyone = APIRouter(route_class=PageRoute)
router = APIRouter(route_class=PageRoute)
_OWN_PAGE = re.compile(r"/(p/|account)[!-~]*")


@for_anyone.get("/login")
def login(next: str = "/") -> Response:
    return render("login.html", next=next if _OWN_PAGE.fullmatch(next) else "/")


@router.get("/")
def start(here: Here, who: Who) -> Response:
    """The caller's only project, or the list of them."""
    own = projects.of(here.database, who)
    return RedirectResponse(f"/p/{own[0].id}" if len(own) == 1 else "/account", 303)


@router.get("/account")
def account(here: Here, who: Who) -> Response:
    return render(
        "account.html",
        **frame(here, who),
        project=None,
        users=users.everyone(here.database) if who.owner else (),
        trail=audit.page(here.database, None, rest.Paging(limit=20)).items if who.owner else (),
    )
