"""Projects, and the tokens that open them."""

import hashlib
import secrets
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from cellwarden.platform import rest
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Project, Token


@dataclass(frozen=True)
class Caller:
    """Who holds a valid token."""

    project_id: str | None
    """The one project that they may enter; None for an owner, who may enter all."""


def find(database: Database, project_id: str) -> rest.Project | None:
    with database.transaction() as session:
        project = session.get(Project, project_id)
        return rest.Project(id=project.id, name=project.name) if project else None


def find_or_create(database: Database, name: str) -> rest.Project:
    named = select(Project.id).where(Project.name == name)
    # Someone else may create it between the look and the insert, which serves as well.
    with suppress(IntegrityError), database.transaction() as session:
        if session.scalar(named) is None:
            session.add(Project(name=name))
    with database.transaction() as session:
        return rest.Project(id=session.scalars(named).one(), name=name)


def issue_token(database: Database, project_name: str | None) -> str:
    """A new token for one project, or for all. Only its hash is kept."""
    project_id = None if project_name is None else find_or_create(database, project_name).id
    token = f"cw_{secrets.token_urlsafe(32)}"
    with database.transaction() as session:
        session.add(Token(sha256=_hash(token), project_id=project_id))
    return token


def identify(database: Database, token: str) -> Caller | None:
    with database.transaction() as session:
        record = session.scalar(select(Token).where(Token.sha256 == _hash(token)))
        return Caller(record.project_id) if record else None


def _hash(token: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
