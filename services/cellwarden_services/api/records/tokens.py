"""API tokens. Only their hashes are kept: 256 random bits need no slow hash."""

import secrets

from sqlalchemy import select

from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.projects import Caller
from cellwarden_services.api.records.tables import Token, now


def issue(
    database: Database, project_id: str | None, actor: str, wanted: rest.NewToken
) -> rest.IssuedToken:
    """A token for one project, or with None an owner's."""
    secret = f"cw_{secrets.token_urlsafe(32)}"
    token = Token(
        sha256=common.sha256(secret),
        name=wanted.name,
        project_id=project_id,
        role=wanted.role if project_id else "admin",
        created_by=actor,
    )
    with database.transaction() as session:
        session.add(token)
        session.flush()
        audit.note(session, project_id, actor, "made the token", token, token.role)
        return rest.IssuedToken(**dict(common.view(rest.Token, token)), token=secret)


def of(database: Database, project_id: str | None) -> list[rest.Token]:
    """A project's tokens, or with None all of the facility's; newest first."""
    query = select(Token).filter_by(project_id=project_id) if project_id else select(Token)
    with database.transaction() as session:
        found = session.scalars(query.order_by(Token.id.desc()))
        return [common.view(rest.Token, token) for token in found]


def revoke(database: Database, project_id: str | None, actor: str, token_id: str) -> None:
    """One of a project's tokens, or with None any."""
    with database.transaction() as session:
        token = session.get(Token, token_id)
        if token is None or project_id not in (None, token.project_id):
            raise NotFoundError("token")
        if token.revoked_at is None:
            token.revoked_at = now()
            audit.note(session, token.project_id, actor, "revoked the token", token)


def identify(database: Database, secret: str) -> Caller | None:
    valid = select(Token).filter_by(sha256=common.sha256(secret), revoked_at=None)
    with database.transaction() as session:
        if (token := session.scalar(valid)) is None:
            return None
        # No user's name can hold a colon, so a token cannot pass for a person in the audit trail.
        name = f"token: {token.name}"
        if token.project_id is None:
            return Caller(name, owner=True)
        return Caller(name, roles={token.project_id: token.role})
