"""Projects, the people and tokens that may enter them, and what those did."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from cellwarden.assay import Strict
from cellwarden.platform.manifest import Text
from cellwarden.platform.rest.base import Body, Id, Name, Stored

Role = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that the ones before it may."""
MIN_PASSWORD = 12


def _plainly(name: object, check: ValidatorFunctionWrapHandler) -> object:
    """A tablet's keyboard ends a word with a space, and a pattern explains nothing."""
    try:
        return check(name.strip() if isinstance(name, str) else name)
    except ValidationError as error:
        rule = "use up to 100 letters and digits, with spaces or . @ + ' - between them"
        raise PydanticCustomError("user_name", rule) from error


UserName = Annotated[
    str, Field(max_length=100, pattern=r"^\w([\w.@+' -]*[\w.])?$"), WrapValidator(_plainly)
]


class NewProject(Body):
    name: Name


class Project(Strict):
    """A lab's space."""

    id: Id
    name: str
    role: Role
    """The caller's."""

    def allows(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


class Login(Body):
    name: Name
    password: Text = Field(repr=False)


class PasswordChange(Body):
    old: Text = Field(repr=False)
    new: Annotated[Text, Field(min_length=MIN_PASSWORD, repr=False)]


class Identity(Strict):
    """Who is calling."""

    name: str
    owner: bool
    """An owner is an admin of every project, and can make new ones."""
    csrf_token: str | None
    """With a session cookie, every write needs this as its `X-CSRF-Token` header."""


class User(Stored):
    name: str
    owner: bool


class Password(Strict):
    """Generated, and shown only this once."""

    password: str = Field(repr=False)


class Membership(Body):
    name: UserName
    role: Role


class Member(Strict):
    user_id: Id
    name: str
    role: Role


class Admitted(Member):
    password: str | None = Field(repr=False)
    """If the user is new: generated, and shown only this once."""


class NewToken(Body):
    name: Name
    role: Role = "operator"


class Token(Stored):
    name: str
    role: Role
    project_id: Id | None
    """Null for an owner's, which opens every project."""
    created_by: str
    revoked_at: datetime | None


class IssuedToken(Token):
    token: str = Field(repr=False)
    """Shown only this once."""


class AuditEntry(Stored):
    """Reads as a sentence: actor, action, subject."""

    actor: str
    action: str
    subject: str
    subject_id: str
    detail: str
