from contextlib import suppress

import pytest
import sqlalchemy
from sqlalchemy.exc import DBAPIError

from cellwarden.platform import rest
from cellwarden_services.api.records import audit, logins, passwords, tables, tokens, users
from cellwarden_services.api.records.errors import NotFoundError, ThrottledError
from tests.services.examples import lab, together


def backdate(database, table, age):
    with database.transaction() as session:
        session.execute(sqlalchemy.update(table).values(created_at=tables.now() - age))


def test_a_token_has_its_role_until_it_is_revoked_by_its_own_project(database):
    project_id, wanted = lab(database), rest.NewToken(name="robot", role="viewer")
    owner, member = (tokens.issue(database, place, "ada", wanted) for place in (None, project_id))
    assert tokens.identify(database, owner.token).owner
    assert tokens.identify(database, member.token).roles == {project_id: "viewer"}
    for token in (owner, member):
        with pytest.raises(NotFoundError):
            tokens.revoke(database, lab(database, "other"), "bo", token.id)
    tokens.revoke(database, project_id, "ada", member.id)
    assert tokens.identify(database, member.token) is tokens.identify(database, "guess") is None


@pytest.mark.parametrize("name", ["Ada", "no one"])
def test_guesses_sent_at_once_are_throttled_too_whether_or_not_the_name_exists(database, name):
    users.create(database, "owner", "ada", "right")

    def guess():
        with suppress(ThrottledError):
            return passwords.check(database, name, "wrong", "here") is None

    assert 1 <= sum(filter(None, together(guess) + [guess() for _ in range(5)])) <= 5
    with pytest.raises(ThrottledError):
        passwords.check(database, name, "right", "here")


def test_a_throttle_spares_other_addresses_and_ends(database):
    ada = users.create(database, "owner", "ada", "right")
    for _ in range(passwords.MOST_FOR_PAIR):
        passwords.check(database, "ada", "wrong", "here")
    assert passwords.check(database, "ada", "right", "there") == ada.id
    backdate(database, tables.Guess, passwords.WINDOW)
    assert passwords.check(database, "ADA", "right", "here") == ada.id


@pytest.mark.parametrize("vary", ["name", "address"])
def test_guesses_spread_over_names_or_addresses_are_throttled(database, vary, monkeypatch):
    monkeypatch.setattr(passwords, "MOST_FOR_EITHER", 2)
    fixed = {"name": "ada", "password": "wrong", "address": "here"}
    for n in range(2):
        passwords.check(database, **fixed | {vary: str(n)})
    with pytest.raises(ThrottledError):
        passwords.check(database, **fixed)


def test_a_session_follows_its_users_roles_and_expires(database):
    project_id = lab(database)
    ada = users.admit(database, project_id, "owner", rest.Membership(name="Ada", role="viewer"))
    cookie = logins.start(database, ada.user_id)
    again = users.admit(database, project_id, "owner", rest.Membership(name="ADA", role="admin"))
    assert (again.user_id, again.password) == (ada.user_id, None)
    assert logins.identify(database, cookie).roles == {project_id: "admin"}
    users.dismiss(database, project_id, "owner", ada.user_id)
    assert logins.identify(database, cookie).roles == {}
    backdate(database, tables.Login, logins.LIFETIME)
    assert logins.identify(database, cookie) is None


def test_the_database_itself_refuses_to_change_the_audit_trail(database):
    before = audit.page(database, lab(database), rest.Paging())
    sqlite = database.engine.dialect.name == "sqlite"
    wholesale = "REPLACE INTO audit SELECT * FROM audit" if sqlite else "TRUNCATE audit"
    for statement in ("UPDATE audit SET actor = 'x'", "DELETE FROM audit", wholesale):
        with pytest.raises(DBAPIError, match="append-only"), database.engine.begin() as connection:
            connection.exec_driver_sql(statement)
    assert audit.page(database, lab(database), rest.Paging()).items == before.items != ()
