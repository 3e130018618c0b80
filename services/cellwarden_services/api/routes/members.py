"""The people and tokens that may enter a project."""

from fastapi import APIRouter

from cellwarden.platform import rest
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records import tokens, users

for_admins = APIRouter(tags=["members"])


@for_admins.get("/members")
def list_members(here: Here, project: InProject) -> list[rest.Member]:
    """List the members. The facility's owners need not be among them."""
    return users.members(here.database, project.id)


@for_admins.post("/members")
def admit(here: Here, who: Who, project: InProject, wanted: rest.Membership) -> rest.Admitted:
    """Add a member or change their role. A new name makes a user, with a generated password."""
    return users.admit(here.database, project.id, who.name, wanted)


@for_admins.delete("/members/{user_id}", status_code=204)
def dismiss(here: Here, who: Who, project: InProject, user_id: rest.Id) -> None:
    """Remove a member, at once."""
    users.dismiss(here.database, project.id, who.name, user_id)


@for_admins.get("/tokens")
def list_tokens(here: Here, project: InProject) -> list[rest.Token]:
    """List the project's tokens, revoked ones too."""
    return tokens.of(here.database, project.id)


@for_admins.post("/tokens", status_code=201)
def issue_token(
    here: Here, who: Who, project: InProject, wanted: rest.NewToken
) -> rest.IssuedToken:
    """Make a token that opens only this project."""
    return tokens.issue(here.database, project.id, who.name, wanted)


@for_admins.delete("/tokens/{token_id}", status_code=204)
def revoke_token(here: Here, who: Who, project: InProject, token_id: rest.Id) -> None:
    """Revoke a token, at once and for good."""
    tokens.revoke(here.database, project.id, who.name, token_id)
