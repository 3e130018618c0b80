"""Projects, and who may enter each."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from cellwarden.learning.classes import folded
from cellwarden.platform import rest
from cellwarden_services.api.records import audit
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.tables import Project, new_id


@dataclass(frozen=True)
class Caller:
    """Who holds a valid token or session."""

    name: str
    """As the audit trail gives it."""
    owner: bool = False
    roles: Mapping[str, rest.Role] = field(default_factory=dict)
    """By the project's id."""
    user_id: str | None = None
    csrf_token: str | None = field(default=None, repr=False)
    """Only a session has one."""

    def role_in(self, project_id: str) -> rest.Role | None:
        return "admin" if self.owner else self.roles.get(project_id)


def enter(database: Database, who: Caller, project_id: str) -> rest.Project:
    """Another's project looks the same as one that does not exist."""
    with database.transaction() as session:
        if (role := who.role_in(project_id)) and (project := session.get(Project, project_id)):
            return rest.Project(id=project.id, name=project.name, role=role)
    raise NotFoundError("project")


def of(database: Database, who: Caller) -> list[rest.Project]:
    """The projects that a caller may enter, by name."""
    with database.transaction() as session:
        found = [
            rest.Project(id=project.id, name=project.name, role=role)
            for project in session.scalars(select(Project))
            if (role := who.role_in(project.id))
        ]
    return sorted(found, key=lambda project: folded(project.name))


def find_or_create(database: Database, actor: str, name: str) -> rest.Project:
    """For an owner."""
    named = select(Project.id).where(Project.name == name)
    # Someone else may create it between the look and the insert, which serves as well.
    with suppress(IntegrityError), database.transaction() as session:
        if session.scalar(named) is None:
            session.add(project := Project(id=new_id(), name=name))
            session.flush()
            audit.note(session, project.id, actor, "created the project", project)
    with database.transaction() as session:
        return rest.Project(id=session.scalars(named).one(), name=name, role="admin")
