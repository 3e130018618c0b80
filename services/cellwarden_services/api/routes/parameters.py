"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Header, Query

from cellwarden.platform import rest

RetryKey = Annotated[
    rest.Name, Header(alias="Idempotency-Key", description="The same on every retry.")
]
Paging = Annotated[rest.Paging, Query()]
CommandWait = Annotated[
    float, Query(ge=0, le=15, description="Hold on until the machine has taken or refused it.")
]
