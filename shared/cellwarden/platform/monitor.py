"""`/metrics` and `/health`, on a port of their own that is never shown to users."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from cellwarden.platform.errors import OutageError, SetupError
from cellwarden.platform.settings import Monitored

Checks = Mapping[str, Callable[[], None]]
"""For each thing that a service depends on, a function that raises `OutageError` without it."""
OK = "ok"


def run_checks(checks: Checks) -> dict[str, str]:
    """`OK`, or what is wrong, for each check."""
    findings = dict.fromkeys(checks, OK)
    for name, check in checks.items():
        try:
            check()
        except OutageError as error:
            findings[name] = str(error)
    return findings


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Probes and scrapes would drown the log."""


@contextmanager
def monitoring(settings: Monitored, checks: Checks) -> Iterator[None]:
    """Serve the monitor port while inside."""
    metrics = make_wsgi_app()

    def app(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"] == "/metrics":
            return list(metrics(request, respond))
        if request["PATH_INFO"] != "/health":
            respond("404 Not Found", [])
            return []
        findings = run_checks(checks)
        ready = set(findings.values()) == {OK}
        status = "200 OK" if ready else "503 Service Unavailable"
        respond(status, [("Content-Type", "application/json")])
        return [json.dumps({"ready": ready, "checks": findings}).encode()]

    host, port = settings.host, settings.monitor_port
    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _QuietHandler)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port} ({error.strerror}); set CELLWARDEN_MONITOR_PORT."
        ) from error
    with server:
        Thread(target=server.serve_forever, args=(0.1,), name="monitor", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
