"""Making, hashing and checking passwords, and limiting guesses at them."""

import secrets
from datetime import timedelta
from functools import cache
from threading import Semaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import delete, func, select

from cellwarden.learning.classes import folded
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ThrottledError
from cellwarden_services.api.records.tables import Guess, User, now

WINDOW = timedelta(minutes=15)
MOST_FOR_PAIR = 5
"""Wrong guesses in a window at one name from one address."""
MOST_FOR_EITHER = 50
"""At one name, or from one address. It is higher, so that a stranger cannot easily lock one out."""
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_HASHER = PasswordHasher()
_HASHING = Semaphore(2)
"""Each hash takes 64 MiB."""


def generate() -> str:
    """79 random bits, with no characters that look alike."""
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))


def hashed(password: str) -> str:
    with _HASHING:
        return _HASHER.hash(password)


def matches(password_hash: str, password: str) -> bool:
    try:
        with _HASHING:
            return _HASHER.verify(password_hash, password)
    except VerifyMismatchError:
        return False


def check(database: Database, name: str, password: str, address: str) -> str | None:
    """The user's id if the password is right. A name that no one has is treated the same."""
    spelling = folded(name)
    by_name, by_address = Guess.folded_name == spelling, Guess.address == address
    # A guess is stored before it is counted or checked, so that sending many at once gains nothing.
    with database.transaction() as session:
        session.execute(delete(Guess).where(Guess.created_at < now() - WINDOW))
        session.add(guess := Guess(folded_name=spelling, address=address))
        session.flush()
        this = Guess.id == guess.id
    with database.transaction() as session:
        counts = (func.count().filter(kind) for kind in (by_name & by_address, by_name, by_address))
        pair, *either = session.execute(select(*counts).where(by_name | by_address)).one()
        if throttled := pair > MOST_FOR_PAIR or max(either) > MOST_FOR_EITHER:
            session.execute(delete(Guess).where(this))
        known = select(User.id, User.password_hash).filter_by(folded_name=spelling)
        user = session.execute(known).first()
    if throttled:
        minutes = WINDOW // timedelta(minutes=1)
        raise ThrottledError(f"too many wrong passwords; try again in {minutes} minutes")
    if not matches(user.password_hash if user else _decoy(), password) or user is None:
        return None
    with database.transaction() as session:
        session.execute(delete(Guess).where(by_name, by_address))
    return str(user.id)


@cache
def _decoy() -> str:
    return hashed(generate())
