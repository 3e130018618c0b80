"""The bench at work: a controller on a pseudo-terminal, and a socket for its camera and hands.

It may be served by the process that uses it, or by another, which then outlives that one.
"""

import json
import shutil
import socket
import socketserver
import tempfile
import time
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread
from typing import Any, Self

from cellwarden.devices.journal import claimed
from cellwarden.devices.simulated.grbl import SimulatedGrbl
from cellwarden.devices.simulated.marlin import SimulatedMarlin
from cellwarden.devices.simulated.planner import Planner
from cellwarden.devices.simulated.terminal import Fault, Firmware, Terminal
from cellwarden.printing.bench.physics import DISH, WORLD, Physics
from cellwarden.printing.bench.scene import frame
from cellwarden.printing.bench.simulation import PORT, TRAVEL_MM, Placement, read_simulation
from cellwarden.printing.bench.world import Dish, World

SOCKET = "socket"
_PICTURE_S = 0.2
"""For the head to settle and the camera to give a fresh frame."""


class Bench:
    def __init__(self, folder: Path) -> None:
        self._folder, self._simulation = folder, read_simulation(folder)

    def __enter__(self) -> Self:
        folder = self._folder
        with ExitStack() as stack:
            stack.enter_context(claimed(folder / "bench.lock", "that bench is being served"))
            self._physics = Physics(folder, self._simulation)
            stack.callback(self._physics.save)
            self.terminal = stack.enter_context(Terminal(folder / PORT, self._firmware()))
            # A socket's own path must be short, which the folder's need not be.
            short = Path(tempfile.mkdtemp(prefix="cellwarden-bench-"))
            stack.callback(shutil.rmtree, short, ignore_errors=True)
            server = stack.enter_context(_Server(short / SOCKET, self))
            (folder / SOCKET).unlink(missing_ok=True)
            (folder / SOCKET).symlink_to(short / SOCKET)
            stack.callback((folder / SOCKET).unlink, missing_ok=True)
            stack.callback(server.end)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def world(self) -> World:
        """A copy, as it is now."""
        return WORLD.validate_json(self.answer({"ask": "world"}))

    def truth(self, lid_id: str) -> Dish:
        return self.world().dishes[lid_id]

    def inject(self, fault: Fault) -> None:
        self.terminal.inject(fault)

    def arrange(self, placement: Placement) -> None:
        self._physics.placement = placement

    def knock(self, x_mm: float, y_mm: float, turn_deg: float = 0) -> None:
        """Move the lid that is on the printer."""
        if dish := self._physics.dish:
            dish.x_mm, dish.y_mm = dish.x_mm + x_mm, dish.y_mm + y_mm
            dish.turn_deg += turn_deg

    def answer(self, request: dict[str, Any]) -> bytes:
        physics, world = self._physics, self._physics.world
        with self.terminal.lock:
            match request:
                case {"ask": "time"}:
                    return json.dumps(time.time() + world.ahead_s).encode()
                case {"ask": "world"}:
                    return WORLD.dump_json(world)
                case {"ask": "frame"}:
                    return self._frame()
                case {"do": "wait", "until_s": until_s}:
                    world.ahead_s = max(world.ahead_s, until_s - time.time())
                case {"do": "refill", "liquid": liquid, "contents": contents, "volume_ul": volume}:
                    world.plumbing.refill(liquid, contents, volume)
                case {"do": "place", "lid_id": lid_id, "new": new}:
                    physics.place(lid_id, DISH.validate_python(new), discard=request["discard"])
                case {"do": "centre"} if dish := physics.dish:
                    dish.x_mm, dish.y_mm, dish.turn_deg = 0.8, -0.5, 2
                case {"do": "incubate", "lid_id": lid_id}:
                    physics.incubate(lid_id)
                case {"do": "tare"}:
                    world.collected_ul = 0
                case {"do": "inject", "fault": fault}:
                    self.inject(Fault(**fault))
                case {"do": "arrange", "placement": placement}:
                    self.arrange(Placement(**placement))
            physics.save()
            return b""

    def _frame(self) -> bytes:
        physics, camera = self._physics, self._simulation.camera
        physics.world.ahead_s += _PICTURE_S
        lid = physics.dish.number if physics.dish else 0
        seed = zlib.crc32(f"{self._simulation.seed} {lid}".encode())
        axis_mm = physics.nozzle_mm + complex(camera.x_mm, camera.y_mm)
        pixels = frame(physics.dish, seed, camera, axis_mm)
        return camera.width_px.to_bytes(4) + pixels.tobytes()

    def _firmware(self) -> Firmware:
        simulation, physics = self._simulation, self._physics
        marlin, resets = simulation.firmware == "marlin", simulation.resets_on_open
        axes = [axis for axis in physics.world.head_mm if axis != physics.pump_axis]
        home = dict.fromkeys(axes, 0.0 if marlin else -1.0)
        planner = Planner(physics.world.head_mm, home, physics.moved, simulation.speed)
        if marlin:
            ends_mm = {axis: (0.0, float(mm)) for axis, mm in TRAVEL_MM.items()}
            return SimulatedMarlin(planner, ends_mm, resets_on_open=resets)
        return SimulatedGrbl(planner, resets_on_open=resets)


class _Server(socketserver.ThreadingUnixStreamServer):
    """A request is a line of JSON, and its answer is a length and that many bytes."""

    daemon_threads, block_on_close = True, False

    def __init__(self, path: Path, bench: Bench) -> None:
        super().__init__(str(path), _Handler)
        self.bench, self._ended = bench, False
        self._thread = Thread(target=self._serve, name="bench", daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._ended = True
        with socket.socket(socket.AF_UNIX) as wake:
            wake.connect(self.server_address)
            self._thread.join()

    def _serve(self) -> None:
        while not self._ended:
            self.handle_request()


class _Handler(socketserver.StreamRequestHandler):
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            for line in self.rfile:
                if line.endswith(b"\n"):
                    answer = self.server.bench.answer(json.loads(line))
                    self.wfile.write(len(answer).to_bytes(4) + answer)
