"""The API's process: the worker loop, with the web server and the dispatcher beside it."""

import socket
from functools import partial
from threading import Event as Flag

import uvicorn

from cellwarden.platform.errors import SetupError
from cellwarden_services.api.app import create_app
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.settings import ApiSettings


class _WebServer(uvicorn.Server):
    """Stops with the worker loop, which owns the process's signals."""

    def __init__(self, config: uvicorn.Config, stop: Flag) -> None:
        super().__init__(config)
        self._stop = stop

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stop.is_set()


def serve() -> None:
    settings = ApiSettings.load()
    facility = Facility(settings)
    facility.database.migrate()
    worker = facility.worker
    config = uvicorn.Config(
        create_app(facility), log_config=None, access_log=False, timeout_graceful_shutdown=10
    )
    # Listening before the worker loop starts means that a ready API never refuses a connection.
    with _listen(settings.host, settings.api_port) as listener:
        worker.serve(
            partial(_WebServer(config, worker.stop).run, [listener]),
            partial(facility.dispatcher.run, worker.stop),
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port} ({error.strerror}); set CELLWARDEN_API_PORT."
        ) from error
    # Connections inherit this. Without it, a body waits 40 ms for its headers' acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
