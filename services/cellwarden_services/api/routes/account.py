"""Logging in and out, and the caller's own account."""

from fastapi import APIRouter, HTTPException, Request, Response

from cellwarden.platform import rest
from cellwarden_services.api.access import COOKIE, Here, Who
from cellwarden_services.api.records import common, logins, passwords, projects, users

for_anyone = APIRouter(tags=["account"])
router = APIRouter(tags=["account"])


@for_anyone.post("/session")
def log_in(here: Here, login: rest.Login, request: Request, response: Response) -> rest.Identity:
    """Start a session, which is kept in a cookie."""
    user_id = passwords.check(here.database, login.name, login.password, _address(request))
    if user_id is None:
        raise HTTPException(401, "the name or the password is wrong")
    return _start_session(here, user_id, request, response)


@router.delete("/session", status_code=204)
def log_out(here: Here, request: Request, response: Response) -> None:
    """End this session."""
    logins.end(here.database, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.get("/me")
def show_caller(who: Who) -> rest.Identity:
    """Say who is calling."""
    return common.view(rest.Identity, who)


@router.post("/me/password")
def change_password(
    here: Here, who: Who, change: rest.PasswordChange, request: Request, response: Response
) -> rest.Identity:
    """End all of the caller's sessions and start a new one, which has a new CSRF token."""
    if who.user_id is None:
        raise HTTPException(403, "a token has no password")
    if passwords.check(here.database, who.name, change.old, _address(request)) is None:
        raise HTTPException(403, "the old password is wrong")
    users.set_password(here.database, who.name, who.user_id, change.new)
    return _start_session(here, who.user_id, request, response)


@router.get("/projects")
def list_projects(here: Here, who: Who) -> list[rest.Project]:
    """List the projects that the caller may enter."""
    return projects.of(here.database, who)


def _start_session(here: Here, user_id: str, request: Request, response: Response) -> rest.Identity:
    cookie = logins.start(here.database, user_id)
    # Behind a proxy that ends TLS, only the browser's own header tells of it.
    origin = request.headers.get("origin", "")
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=int(logins.LIFETIME.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.scope["scheme"] == "https" or origin.startswith("https://"),
    )
    return common.view(rest.Identity, logins.identify(here.database, cookie))


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
