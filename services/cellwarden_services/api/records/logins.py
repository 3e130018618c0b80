"""Browsers' sessions. Only the hash of each cookie is kept."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select

from cellwarden_services.api.records import common
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.projects import Caller
from cellwarden_services.api.records.tables import Login, Member, User, now

LIFETIME = timedelta(days=14)


def start(database: Database, user_id: str) -> str:
    """The cookie of a new session."""
    cookie = secrets.token_urlsafe(32)
    with database.transaction() as session:
        session.execute(delete(Login).where(Login.created_at < now() - LIFETIME))
        session.add(Login(sha256=common.sha256(cookie), user_id=user_id))
    return cookie


def end(database: Database, cookie: str) -> None:
    with database.transaction() as session:
        session.execute(delete(Login).filter_by(sha256=common.sha256(cookie)))


def identify(database: Database, cookie: str) -> Caller | None:
    valid = (Login.sha256 == common.sha256(cookie), Login.created_at > now() - LIFETIME)
    with database.transaction() as session:
        if (user := session.scalar(select(User).join(Login).where(*valid))) is None:
            return None
        roles = session.execute(select(Member.project_id, Member.role).filter_by(user_id=user.id))
        return Caller(
            user.name,
            owner=user.owner,
            roles=dict(roles.all()),
            user_id=user.id,
            csrf_token=common.sha256(f"csrf {cookie}"),
        )
