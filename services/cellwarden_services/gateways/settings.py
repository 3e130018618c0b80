"""What a gateway is told through `CELLWARDEN_*` environment variables."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field, HttpUrl, SecretStr, ValidationError, field_validator

from cellwarden.assay import Assay, Strict
from cellwarden.platform import rest
from cellwarden.platform.client import Client
from cellwarden.platform.errors import SetupError
from cellwarden.platform.settings import PREFIX, Environment, Monitored


class Watching(Environment):
    """Where an instrument writes, and how."""

    watch_folder: Path
    poll_s: float = Field(default=1, gt=0, le=3600)
    settle_s: float = Field(default=3, gt=0, le=86_400)
    """How long a measurement must be still before it is read."""
    patience_s: float = Field(default=300, gt=0, le=30 * 86_400)
    """How long one that seems unfinished must be still before it is sent as it is."""
    preallocates: bool = True
    """Whether a long run of zeros may be a part that the instrument has yet to write."""
    skip_existing: bool = False
    """Leave alone what the folder holds at the gateway's very first start."""

    @field_validator("watch_folder")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        # Links are left as they are: one may lead to a share that is away.
        return Path(os.path.abspath(folder.expanduser()))  # noqa: PTH100


class GatewaySettings(Monitored):
    url: HttpUrl
    token: SecretStr
    project: rest.Name | None = None
    """By default the token's own."""
    instrument: rest.Note = None
    state_folder: Path | None = None
    """Holds the journal and the spool."""
    keep_free_bytes: int = Field(default=1 << 30, ge=0)
    """The spool leaves this much of its disk, which may be the one that the instrument needs."""

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr) -> SecretStr:
        secret = token.get_secret_value().strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            raise ValueError("it must be one that `cellwarden token` printed")
        return SecretStr(secret)

    def state_of(self, service: str) -> Path:
        data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
        return (self.state_folder or data / f"cellwarden-{service}").expanduser().resolve()

    def connect(self, patience_s: float) -> Client:
        """Raises `OutageError` if the facility is away, and `SetupError` for a bad token."""
        url, token = str(self.url).rstrip("/"), self.token.get_secret_value()
        client = Client(url, token, self.project, create=False, patience_s=patience_s)
        if not client.project.allows("operator"):
            client.close()
            raise SetupError(f"The token needs the operator role in {client.project.name}.")
        return client


class FolderSettings(Watching, GatewaySettings):
    def state_of(self, service: str) -> Path:
        folder = super().state_of(service)
        if folder.is_relative_to(os.path.realpath(self.watch_folder)):
            raise SetupError(f"Set {PREFIX}STATE_FOLDER to a place outside the watched folder.")
        return folder


class PrinterSettings(GatewaySettings):
    printer: Path
    """The folder that `cellwarden printer setup` makes."""


def options_of(assay: Assay[Any, Any]) -> Strict:
    """An assay's options, from variables such as `CELLWARDEN_COUNTING_CHIP`."""
    prefix = f"{PREFIX}{assay.name.upper()}_"
    given = {
        name.removeprefix(prefix).lower(): value
        for name, value in os.environ.items()
        if name.startswith(prefix) and value
    }
    try:
        options: Strict = assay.options.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]).upper() if problem["loc"] else "*"
        if problem["type"] == "extra_forbidden":
            known = ", ".join(assay.options.model_fields).upper()
            raise SetupError(
                f"{prefix}{name} is no option; it must end in one of {known}."
            ) from None
        raise SetupError(f"Set {prefix}{name} ({problem['msg']}).") from None
    return options
