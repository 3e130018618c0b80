"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Header, Query

from cellwarden.platform import rest

RetryKey = Annotated[
    rest.Name, Header(alias="Idempotency-Key", description="The same on every retry.")
]
Paging = Annotated[rest.Paging, Query()]
