"""Requests to the API that ride out short outages."""

import math
import time
from collections.abc import Callable
from typing import IO, Any

import httpx

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError, SetupError


class Connection:
    """Sends a request again until it is answered, so each must be safe to repeat."""

    def __init__(
        self, url: str, token: str, patience_s: float, on_outage: Callable[[str], None]
    ) -> None:
        self._url = url
        self._http = http_client(url)
        self._http.headers["Authorization"] = f"Bearer {token}"
        self._patience_s = patience_s
        self._on_outage = on_outage

    def close(self) -> None:
        self._http.close()

    def request(
        self,
        method: str,
        path: str,
        into: IO[bytes] | None = None,
        most_patience_s: float = math.inf,
        **arguments: Any,
    ) -> bytes:
        """The answer's body, unless that is written `into` a file."""
        patience_s = min(self._patience_s, most_patience_s)
        since: float | None = None
        while True:
            if "content" in arguments:
                arguments["content"].seek(0)
            try:
                with self._http.stream(method, rest.PREFIX + path, **arguments) as response:
                    if response.is_success:
                        return _body(response, into)
                    cause = _detail(response)
            except httpx.TransportError as error:
                cause = str(error).rstrip(".") or type(error).__name__
            else:
                if response.status_code in (404, 409, 413, 422):
                    raise InputError(cause)
                if not response.is_server_error:
                    raise SetupError(f"{self._url} refuses the request: {cause}.")
            if since is None:
                since = time.monotonic()
                self._on_outage(f"Waiting up to {patience_s:g} s for {self._url}: {cause}.")
            waited_s = time.monotonic() - since
            if waited_s >= patience_s:
                away = f"was away for {patience_s:g} s" if patience_s else "is away"
                raise OutageError(f"{self._url} {away}: {cause}.")
            time.sleep(min(2.0, 0.1 + waited_s / 10))


def http_client(url: str, timeout_s: float = 300) -> httpx.Client:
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


def _body(response: httpx.Response, into: IO[bytes] | None) -> bytes:
    if into is None:
        return response.read()
    into.seek(0)
    into.truncate()
    into.writelines(response.iter_bytes())
    return b""


def _detail(response: httpx.Response) -> str:
    response.read()
    try:
        return str(response.json()["detail"])
    except ValueError, KeyError, TypeError:
        return f"{response.status_code} {response.reason_phrase}"
