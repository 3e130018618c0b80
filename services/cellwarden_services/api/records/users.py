"""People, and their roles in projects."""

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from cellwarden.learning.classes import folded
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common, passwords
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError, NotFoundError
from cellwarden_services.api.records.tables import Guess, Login, Member, User


def everyone(database: Database) -> list[rest.User]:
    with database.transaction() as session:
        found = session.scalars(select(User).order_by(User.folded_name))
        return [common.view(rest.User, user) for user in found]


def find(database: Database, name: str) -> rest.User | None:
    with database.transaction() as session:
        user = _named(session, name)
        return common.view(rest.User, user) if user else None


def create(
    database: Database, actor: str, name: str, password: str, *, owner: bool = False
) -> rest.User:
    with database.transaction() as session:
        return common.view(rest.User, _create(session, actor, name, password, owner=owner))


def has_password(database: Database, user_id: str, password: str) -> bool:
    """Not throttled, so only for whoever can read the records anyway."""
    with database.transaction() as session:
        return passwords.matches(_load(session, user_id).password_hash, password)


def set_password(database: Database, actor: str, user_id: str, password: str) -> None:
    """Also ends the user's sessions, and forgets the wrong guesses at the old one."""
    password_hash = passwords.hashed(password)
    with database.transaction() as session:
        user = _load(session, user_id)
        user.password_hash = password_hash
        session.execute(delete(Login).filter_by(user_id=user_id))
        session.execute(delete(Guess).filter_by(folded_name=user.folded_name))
        audit.note(session, None, actor, "set the password of", user)


def set_owner(database: Database, actor: str, user_id: str, *, owner: bool) -> None:
    with database.transaction() as session:
        if (user := _load(session, user_id)).owner != owner:
            user.owner = owner
            action = "gave ownership to" if owner else "took ownership from"
            audit.note(session, None, actor, action, user)


def members(database: Database, project_id: str) -> list[rest.Member]:
    with database.transaction() as session:
        found = session.scalars(select(Member).filter_by(project_id=project_id))
        return sorted(
            (common.view(rest.Member, member) for member in found),
            key=lambda member: folded(member.name),
        )


def admit(
    database: Database, project_id: str, actor: str, wanted: rest.Membership
) -> rest.Admitted:
    """Give a user a role in a project. A name that no one has makes a new user."""
    password = None
    try:
        with database.transaction() as session:
            if (user := _named(session, wanted.name)) is None:
                password = passwords.generate()
                user = _create(session, actor, wanted.name, password, owner=False)
            place = {"project_id": project_id, "user_id": user.id}
            member = session.scalar(select(Member).filter_by(**place)) or Member(**place)
            if member.role != wanted.role:
                member.role = wanted.role
                session.add(member)
                audit.note(session, project_id, actor, "gave a role to", user, wanted.role)
            return rest.Admitted(
                user_id=user.id, name=user.name, role=wanted.role, password=password
            )
    except IntegrityError as error:
        raise ConflictError("someone else added this user at the same moment") from error


def dismiss(database: Database, project_id: str, actor: str, user_id: str) -> None:
    with database.transaction() as session:
        member = session.scalar(select(Member).filter_by(project_id=project_id, user_id=user_id))
        if member is None:
            raise NotFoundError("member")
        audit.note(session, project_id, actor, "removed", member.user)
        session.delete(member)


def _create(session: Session, actor: str, name: str, password: str, *, owner: bool) -> User:
    password_hash = passwords.hashed(password)
    user = User(name=name, folded_name=folded(name), password_hash=password_hash, owner=owner)
    session.add(user)
    session.flush()
    audit.note(session, None, actor, "created the user", user, "an owner" * owner)
    return user


def _named(session: Session, name: str) -> User | None:
    return session.scalar(select(User).filter_by(folded_name=folded(name)))


def _load(session: Session, user_id: str) -> User:
    if user := session.get(User, user_id):
        return user
    raise NotFoundError("user")
