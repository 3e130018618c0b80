"""The types that every part of the API uses."""

import unicodedata
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from cellwarden.assay import Strict
from cellwarden.platform.manifest import Text

PREFIX = "/api/v1"
MAX_NAME = 250


def tidy(text: str) -> str | None:
    """Text as it is stored: a stray space or a Mac's "ä" must not make a second class."""
    return " ".join(unicodedata.normalize("NFC", text).split()) or None


Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Name = Annotated[Text, Field(max_length=MAX_NAME)]
Note = (
    Annotated[str, Field(max_length=MAX_NAME, pattern=r"^[^\x00]*$"), AfterValidator(tidy)] | None
)
"""Text that may be left out. Blank means the same."""


class Body(Strict):
    # FastAPI warns about a request's model whose schema is built late.
    model_config = ConfigDict(defer_build=False)


class Stored(Strict):
    id: Id
    created_at: datetime


class Paging(Body):
    before: Id | None = Field(default=None, description="The last page's `next`.")
    limit: int = Field(default=100, ge=1, le=1000)


class Page[T](Strict):
    """Part of a listing, newest first."""

    items: tuple[T, ...]
    next: Id | None
    """What to give as `before` for the next page; null on the last."""


class Failure(Strict):
    """Why a job came to nothing."""

    cause: str
    bad_input: bool
    """Whether the input is at fault, so that trying again will not help."""


class Problem(Strict):
    """The body of every refusal."""

    detail: str
