"""Who did what. An entry is written in the transaction of the change that it describes."""

from functools import partial
from typing import Protocol

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from cellwarden.platform import rest
from cellwarden_services.api.records import common
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import AuditEntry

COMMAND_LINE = "command line (owner)"
"""Whoever has the records or the facility's secrets. No user's name can hold a bracket."""


class Subject(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


def note(
    session: Session,
    project_id: str | None,
    actor: str,
    action: str,
    subject: Subject,
    detail: str = "",
) -> None:
    session.add(
        AuditEntry(
            project_id=project_id,
            actor=actor,
            action=action,
            subject=subject.name,
            subject_id=subject.id,
            detail=detail,
        )
    )


def page(
    database: Database, project_id: str | None, paging: rest.Paging, subject_id: str | None = None
) -> rest.Page[rest.AuditEntry]:
    """A project's trail, or with None the facility's own: users and owners' tokens."""
    where: ColumnElement[bool] = AuditEntry.project_id == project_id
    if subject_id:
        where &= AuditEntry.subject_id == subject_id
    with database.transaction() as session:
        return common.page(
            session, AuditEntry, where, paging, partial(common.view, rest.AuditEntry)
        )
