"""The folder that holds all of a local facility's state."""

import fcntl
import os
import random
import secrets
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from cellwarden.assay import Strict
from cellwarden.platform.errors import SetupError

LOOPBACK = "127.0.0.1"
_PORTS = range(20000, 32768)
"""Below the ports that the system gives to outgoing connections, which could take a free one."""


def _secret() -> str:
    return secrets.token_hex(24)


class Config(Strict):
    """What `up` chose for a home, and keeps from one start to the next."""

    format_version: Literal[1] = 1
    broker_password: str = Field(default_factory=_secret, repr=False)
    blob_secret_key: str = Field(default_factory=_secret, repr=False)
    owner_token: str = Field(default_factory=_secret, repr=False)
    ports: dict[str, int] = Field(default_factory=dict)

    def url(self, port: str) -> str:
        return f"http://{LOOPBACK}:{self.ports[port]}"


class Home:
    """By default `$CELLWARDEN_HOME`, or `cellwarden` among the user's data."""

    def __init__(self, folder: Path | None) -> None:
        data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
        chosen = folder or Path(os.environ.get("CELLWARDEN_HOME") or data / "cellwarden")
        self.path = chosen.expanduser().resolve()
        self._config_file = self.path / "home.json"

    @property
    def database_url(self) -> str:
        from sqlalchemy import URL

        file = self.folder("records") / "records.sqlite"
        return URL.create("sqlite", database=str(file)).render_as_string()

    @property
    def scratch(self) -> Path:
        """Emptied at each start, so it has a name that no folder of the user's will have."""
        return self.folder("cellwarden-tmp")

    def folder(self, *names: str) -> Path:
        """A folder in the home that only its owner can open."""
        folder = self.path
        for name in names:
            folder /= name
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def watched(self, gateway: str) -> Path:
        """Where a gateway takes files from."""
        return self.folder("watched", gateway)

    def gateway(self, name: str) -> Path:
        """Where a gateway keeps its token, journal and spool."""
        return self.folder("gateways", name)

    def config(self) -> Config:
        try:
            return Config.model_validate_json(self._config_file.read_bytes())
        except FileNotFoundError, NotADirectoryError:
            raise SetupError(f"No facility lives in {self.path}; run `cellwarden up`.") from None
        except ValidationError:
            raise SetupError(f"{self._config_file} is damaged, or of a newer format.") from None

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Be the only `up` in this home. The system ends the claim however the process ends."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError(f"`cellwarden up` is already running in {self.path}.") from None
            yield

    def configure(self, ports: Sequence[str]) -> Config:
        """Keep the secrets and each port that is still free, and choose what is missing."""
        old = self.config() if self._config_file.exists() else Config()
        chosen = dict(old.ports)
        fresh = (
            port
            for port in random.sample(_PORTS, len(_PORTS))
            if port not in old.ports.values() and _is_free(port)
        )
        for name in ports:
            if name not in chosen or not _is_free(chosen[name]):
                chosen[name] = next(fresh)
        config = old.model_copy(update={"ports": chosen})
        write_private(self._config_file, config.model_dump_json(indent=2))
        return config


def write_private(path: Path, text: str) -> Path:
    """Replace a file whole or not at all, with one that only its owner can read."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "w", encoding="utf-8", opener=lambda p, f: os.open(p, f, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    return draft.replace(path)


def _is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True
