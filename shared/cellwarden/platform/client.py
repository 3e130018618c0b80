"""A typed client of the API, which rides out short outages."""

import hashlib
import os
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import httpx
from pydantic import ValidationError

from cellwarden.assay import Source, Strict
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError, SetupError
from cellwarden.platform.manifest import Manifest, RawFile

_LONG_POLL_S = 20


class Client:
    """Works in one project.

    Raises `InputError` if the API refuses a measurement, `SetupError` if it refuses the caller,
    and `OutageError` after `patience_s` without an answer. `on_outage` hears of each wait.
    """

    def __init__(
        self,
        url: str,
        token: str,
        project: str | None = None,
        *,
        patience_s: float = 60,
        on_outage: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._url = url
        self._http = http_client(url)
        self._http.headers["Authorization"] = f"Bearer {token}"
        self._patience_s = patience_s
        self._on_outage = on_outage
        self._uploaded: set[str] = set()
        try:
            answer = self._request("POST", "/projects", json={"name": project and _text(project)})
        except InputError as error:
            raise SetupError(f"{url} refuses this project: {error}.") from error
        self.project = rest.Project.model_validate_json(answer)
        self._base = f"/projects/{self.project.id}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def submit(
        self, assay: str, source: Source, options: Strict, name: str | None = None
    ) -> rest.Measurement:
        """Upload a measurement. Once this returns, the facility keeps it."""
        # `abspath` removes ".." without following links, which keeps the names that readers see.
        path, *files = (Path(os.path.abspath(p)) for p in (source.path, *source.files))  # noqa: PTH100
        root = os.path.commonpath([p.parent for p in (path, *files)])

        def relative(inside: Path) -> str:
            return _text(inside.relative_to(root).as_posix())

        try:
            uploads = tuple(self._upload(file, relative(file)) for file in files)
            manifest = Manifest(path=relative(path), files=uploads, part=source.part)
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror})") from error
        except ValidationError as error:
            raise InputError(f"its names cannot be stored ({error.errors()[0]['msg']})") from error
        submission = {
            "assay": assay,
            "sample_name": _text(name or source.name),
            "manifest": manifest.model_dump(mode="json"),
            "options": options.model_dump(mode="json", exclude_defaults=True),
        }
        # Every try carries the same key, so one whose answer was lost is not stored twice.
        key = {"Idempotency-Key": uuid.uuid4().hex}
        answer = self._request("POST", f"{self._base}/measurements", json=submission, headers=key)
        return rest.Measurement.model_validate_json(answer)

    def wait(self, measurement: rest.Measurement) -> rest.Measurement:
        """The measurement once it has a result or has failed. The API answers as that happens."""
        while measurement.state == "pending":
            path = f"{self._base}/measurements/{measurement.id}"
            answer = self._request("GET", path, params={"wait_s": _LONG_POLL_S})
            measurement = rest.Measurement.model_validate_json(answer)
        return measurement

    def _upload(self, path: Path, name: str) -> RawFile:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            size = file.tell()
            if digest not in self._uploaded:
                self._request("PUT", f"{self._base}/files/{digest}", content=file)
                self._uploaded.add(digest)
        return RawFile(name=name, sha256=digest, size_bytes=size)

    def _request(self, method: str, path: str, **arguments: Any) -> bytes:
        since: float | None = None
        while True:
            if "content" in arguments:
                arguments["content"].seek(0)
            try:
                response = self._http.request(method, rest.PREFIX + path, **arguments)
            except httpx.TransportError as error:
                cause = str(error).rstrip(".") or type(error).__name__
            else:
                if response.is_success:
                    return response.content
                cause = _detail(response)
                if response.status_code in (409, 413, 422):
                    raise InputError(cause)
                if not response.is_server_error:
                    raise SetupError(f"{self._url} refuses the request: {cause}.")
            if since is None:
                since = time.monotonic()
                self._on_outage(f"Waiting up to {self._patience_s:g} s for {self._url}: {cause}.")
            waited_s = time.monotonic() - since
            if waited_s >= self._patience_s:
                raise OutageError(f"{self._url} was away for {self._patience_s:g} s: {cause}.")
            time.sleep(min(2.0, 0.1 + waited_s / 10))


def http_client(url: str, timeout_s: float = 120) -> httpx.Client:
    """A connection to a server, which bypasses any proxy if that is on this machine."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise SetupError(f"{url} is not an address: {error}.") from error
    if address.scheme not in ("http", "https"):
        raise SetupError(f"The address {url} must begin with http:// or https://.")
    return httpx.Client(
        base_url=address,
        timeout=httpx.Timeout(timeout_s, connect=min(timeout_s, 10)),
        trust_env=address.host not in ("127.0.0.1", "::1", "localhost"),
        # Plain HTTP has no use for certificates, and loading them is slow.
        verify=address.scheme == "https",
    )


def _text(name: str) -> str:
    """A file name may hold bytes that are not UTF-8, which JSON cannot carry."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _detail(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        return f"{response.status_code} {response.reason_phrase}"
