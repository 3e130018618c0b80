"""Makes a home's first admin, and says how to log in."""

import sys

from cellwarden_services.api.records import passwords, users
from cellwarden_services.api.records.audit import COMMAND_LINE
from cellwarden_services.api.records.database import Database
from cellwarden_services.cli.local.home import Home, write_private

_ADMIN = "admin"


def welcome(home: Home) -> str:
    """The generated password lies in a private file until it is changed."""
    database, file = Database(home.database_url), home.path / "first-password"
    if not users.everyone(database):
        secret = write_private(file, f"{passwords.generate()}\n").read_text().strip()
        users.create(database, COMMAND_LINE, _ADMIN, secret, owner=True)
    admin = users.find(database, _ADMIN)
    secret = file.read_text().strip() if file.exists() else ""
    unchanged = admin and secret and users.has_password(database, admin.id, secret)
    database.engine.dispose()
    if not unchanged:
        file.unlink(missing_ok=True)
        return "Log in there. `cellwarden password NAME` replaces a forgotten password."
    # Output that is not a terminal's may be kept in a log that others read.
    where = secret if sys.stdout.isatty() else f"in {file}"
    return f"Log in there as {_ADMIN}, with the password {where}"
