"""The way to a bench from a station: its clock, its camera, its hands and its truth."""

import json
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.devices.errors import DeviceError
from cellwarden.devices.simulated.terminal import Fault
from cellwarden.errors import InputError
from cellwarden.printing.bench.physics import WORLD
from cellwarden.printing.bench.serving import SOCKET, Bench
from cellwarden.printing.bench.simulation import Placement
from cellwarden.printing.bench.world import Dish, World

_BUFFERS = 4


class BenchClient:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._answers = connection, connection.makefile("rb")
        self._lock = Lock()

    def call(self, **request: Any) -> bytes:
        with self._lock:
            self._connection.sendall(json.dumps(request).encode() + b"\n")
            if not (length := self._answers.read(4)):
                raise DeviceError("the simulated bench has stopped")
            return self._answers.read(int.from_bytes(length))

    def close(self) -> None:
        self._answers.close()

    def now_s(self) -> float:
        return json.loads(self.call(ask="time"))

    def world(self) -> World:
        return WORLD.validate_json(self.call(ask="world"))

    def truth(self, lid_id: str) -> Dish:
        return self.world().dishes[lid_id]

    def inject(self, fault: Fault) -> None:
        self.call(do="inject", fault=fault.model_dump())

    def arrange(self, placement: Placement) -> None:
        self.call(do="arrange", placement=placement.model_dump())


@contextmanager
def attached(folder: Path) -> Iterator[BenchClient]:
    """To the bench that serves this folder. If none does, one is served for as long."""
    with ExitStack() as stack:
        bench = Bench(folder)
        with suppress(InputError):
            stack.enter_context(bench)
        connection = stack.enter_context(socket.socket(socket.AF_UNIX))
        connection.connect(str((folder / SOCKET).readlink()))
        client = BenchClient(connection)
        stack.callback(client.close)
        yield client


class SimulatedCapture:
    """In place of `cv2.VideoCapture`. Like that, it first hands out frames of the last picture."""

    def __init__(self, bench: BenchClient) -> None:
        self._bench, self._grabbed = bench, 0
        self._buffered: Numbers | None = None

    def grab(self) -> bool:
        self._grabbed += 1
        return True

    def retrieve(self) -> tuple[bool, Numbers]:
        if self._buffered is None or self._grabbed > _BUFFERS:
            answer = self._bench.call(ask="frame")
            pixels = np.frombuffer(answer, np.uint8, offset=4)
            self._buffered, self._grabbed = pixels.reshape(-1, int.from_bytes(answer[:4])), 0
        return True, self._buffered

    def release(self) -> None:
        self._buffered = None
