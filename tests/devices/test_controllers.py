import time
from contextlib import ExitStack
from threading import Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.devices.errors import DeviceError, NotRunError
from cellwarden.devices.grbl import Grbl
from cellwarden.devices.link import LineLink
from cellwarden.devices.marlin import Marlin, numbered
from cellwarden.devices.motion import number
from cellwarden.devices.simulated.grbl import SimulatedGrbl
from cellwarden.devices.simulated.marlin import SimulatedMarlin
from cellwarden.devices.simulated.planner import Planner
from cellwarden.devices.simulated.terminal import Fault, Terminal

PUMPS = {"grbl": "Z", "grblhal": "A", "marlin": "E"}
each_firmware = pytest.mark.parametrize("firmware", PUMPS)


class Machine:
    """A driver and its simulated board, with where the motors truly are."""

    def __init__(self, stack, port, firmware, speed=None, silence_s=2, **board):
        self.stack, self.firmware, self.silence_s = stack, firmware, silence_s
        axes = "XY" if firmware == "grbl" else "XYZ"
        self.limits = dict.fromkeys(axes, (0, 200))
        self.motors = dict.fromkeys(axes, 7.0) | {PUMPS[firmware]: 0.0}
        home = dict.fromkeys(axes, 0.0)
        planner = Planner(self.motors, home, lambda _, end, __: self.motors.update(end), speed)
        if firmware == "marlin":
            self.board = SimulatedMarlin(planner, dict.fromkeys(axes, (0, 150)), **board)
        else:
            self.board = SimulatedGrbl(planner, **board)
        self.terminal = stack.enter_context(Terminal(port, self.board))

    def open(self, pump=None):
        self.link = LineLink(str(self.terminal.port), 115200)
        self.stack.callback(self.link.close)
        driver = Marlin if self.firmware == "marlin" else Grbl
        return driver(self.link, self.limits, pump or PUMPS[self.firmware], self.silence_s)

    def homed(self, silence_s=None):
        controller = self.open()
        controller.connect()
        controller.home()
        controller._silence_s = silence_s or self.silence_s
        return controller

    @property
    def pumped_mm(self):
        return self.motors[PUMPS[self.firmware]]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    # Short silences then cost little, and a busy computer still has time to answer.
    monkeypatch.setattr("cellwarden.devices.link._POLL_S", 0.003)
    monkeypatch.setattr("cellwarden.devices.motion._SILENCES", 100)
    with ExitStack() as stack:
        yield lambda *given, **named: Machine(stack, tmp_path / "port", *given, **named)


def meanwhile(act):
    """The thread, and a list that gets its error."""
    errors = []

    def attempt():
        try:
            act()
        except DeviceError as error:
            errors.append(error)

    thread = Thread(target=attempt, daemon=True)
    thread.start()
    return thread, errors


def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@each_firmware
def test_nothing_moves_before_homing_nor_beyond_the_soft_limits(machine, firmware):
    made = machine(firmware)
    controller = made.open()
    controller.connect()
    with pytest.raises(NotRunError, match="not been homed"):
        controller.move({"X": 20}, 3000)
    assert made.motors["X"] == 7
    controller.home()
    with pytest.raises(NotRunError, match="soft limits"):
        controller.move({"X": 200.1}, 3000)
    assert made.motors["X"] == 0


@each_firmware
def test_a_move_returns_only_when_the_motors_have_arrived(machine, firmware):
    made = machine(firmware, speed=300)
    controller = made.homed()
    controller.move({"X": 120, "Y": 33.3}, 3000)
    assert (made.motors["X"], made.motors["Y"]) == pytest.approx((120, 33.3))
    controller.turn_pump(250, 6000)
    assert made.pumped_mm == pytest.approx(250)


@pytest.mark.parametrize("firmware", ["grblhal", "marlin"])
def test_a_board_that_does_not_restart_is_taken_over_in_the_middle_of_a_line(machine, firmware):
    made = machine(firmware, silence_s=0.15, resets_on_open=False)
    made.homed().turn_pump(3, 600)
    made.link.write(b"N9 G1 X5")
    made.link.close()
    made.homed().turn_pump(2, 600)
    assert (made.pumped_mm, made.motors["X"]) == pytest.approx((5, 0))


@pytest.mark.parametrize(
    ("firmware", "kind"),
    [(f, k) for f in ("grblhal", "marlin") for k in ("lost-line", "lost-ok")]
    + [("marlin", "noise")],
)
def test_the_pump_turns_once_whichever_line_is_harmed(machine, firmware, kind):
    made = machine(firmware)
    controller = made.homed(silence_s=0.03)
    for strokes, line in enumerate(range(3 if firmware == "marlin" else 2), 1):
        made.terminal.inject(Fault(kind=kind, after_lines=line))
        controller.turn_pump(0.5, 600)
        assert made.pumped_mm == pytest.approx(0.5 * strokes)


def test_a_garbled_digit_which_grbl_cannot_notice_is_caught_by_the_position(machine):
    made = machine("grblhal")
    controller = made.homed()
    made.terminal.inject(Fault(kind="noise", matching="X"))
    with pytest.raises(DeviceError, match="left its course"):
        controller.move({"X": 40}, 3000)
    with pytest.raises(DeviceError):
        controller.turn_pump(1, 600)
    assert made.pumped_mm == 0


@pytest.mark.parametrize("firmware", ["grblhal", "marlin"])
@pytest.mark.parametrize(
    ("kind", "cause"),
    [("limit", "limit switch"), ("reset", "restarted"), ("unplug", "lost"), ("mute", "answering")],
)
def test_a_fault_is_named_and_nothing_follows_it(machine, firmware, kind, cause):
    made = machine(firmware)
    controller = made.homed(silence_s=0.001 if kind == "mute" else 2)
    made.terminal.inject(Fault(kind=kind))
    with pytest.raises(DeviceError, match=cause):
        controller.move({"X": 2}, 6000)
    with pytest.raises(NotRunError):
        controller.turn_pump(1, 600)
    made.link.close()
    made.homed().turn_pump(1, 600)
    assert made.pumped_mm == pytest.approx(1)


def test_what_marlin_skips_without_an_error_is_not_taken_as_done(machine):
    made = machine("marlin")
    controller = made.homed()
    made.terminal.inject(Fault(kind="cold"))
    with pytest.raises(NotRunError, match="cold extrusion"):
        controller.turn_pump(1, 600)
    assert made.pumped_mm == 0
    made.link.close()
    with pytest.raises(DeviceError, match=r"went to X150\.000"):
        made.homed().move({"X": 180}, 3000)


@pytest.mark.parametrize("busy_every_s", [0.01, 60])
def test_a_long_move_outlasts_marlins_silence_with_or_without_busy(machine, busy_every_s):
    made = machine("marlin", speed=60, busy_every_s=busy_every_s)
    controller = made.homed(silence_s=0.04)
    controller.turn_pump(70, 600)
    controller.turn_pump(1, 600)
    assert made.pumped_mm == pytest.approx(71)


@pytest.mark.parametrize(("setting", "value", "remedy"), [(22, 0, "22=1"), (13, 1, "13=0")])
def test_grbl_settings_that_cannot_work_are_refused(machine, setting, value, remedy):
    made = machine("grbl")
    made.board.settings[setting] = value
    with pytest.raises(DeviceError, match=remedy):
        made.open().connect()


def test_a_port_of_grbl_needs_to_list_no_settings_but_must_have_the_pumps_axis(machine):
    made = machine("grbl")
    made.board.settings = {10: 1, 22: 1}
    made.homed().turn_pump(1, 600)
    assert made.pumped_mm == pytest.approx(1)
    made.link.close()
    with pytest.raises(DeviceError, match="no A axis"):
        made.open(pump="A").connect()


@pytest.mark.parametrize("held_s", [0, 0.12], ids=["still braking", "at rest"])
def test_a_feed_hold_halts_grbl_on_its_way_until_it_is_released(machine, held_s):
    made = machine("grblhal", speed=100)
    controller = made.homed(silence_s=0.03)
    thread, errors = meanwhile(lambda: controller.move({"X": 100}, 600))
    until(lambda: made.board._planner.busy and controller.hold())
    time.sleep(held_s)
    assert thread.is_alive()
    controller.release()
    thread.join(5)
    assert (made.motors["X"], errors) == (100, [])


def test_a_hold_by_grbls_own_button_is_noticed_and_never_released(machine):
    made = machine("grblhal")
    controller = made.homed(silence_s=0.02)
    made.link.write(b"!")
    thread, _ = meanwhile(lambda: controller.move({"X": 100}, 600))
    until(lambda: controller.held)
    controller.release()
    thread.join(0.06)
    assert made.motors["X"] == 0
    controller.emergency_stop()
    thread.join(5)


@each_firmware
def test_an_emergency_stop_from_another_thread_halts_the_pump(machine, firmware):
    made = machine(firmware, speed=50)
    controller = made.homed()
    lines = made.terminal.lines
    thread, errors = meanwhile(lambda: controller.turn_pump(90, 6))
    until(lambda: made.terminal.lines > lines + 1)
    assert not controller.hold()
    controller.emergency_stop()
    thread.join(10)
    assert "emergency stop" in str(errors[0])
    until(lambda: not made.board._planner.busy)
    assert 0 < made.pumped_mm < 45


def test_a_port_has_one_user_and_a_missing_one_is_named(machine, tmp_path):
    made = machine("grbl")
    made.open()
    with pytest.raises(DeviceError, match="no other program"):
        made.open()
    with pytest.raises(DeviceError, match="absent cannot be opened"):
        LineLink(str(tmp_path / "absent"), 115200)


@pytest.mark.parametrize(
    ("firmware", "sent", "expected"),
    [
        ("grbl", "G1 X1 F100\n$X\r\n", ["error:9", "ok", "ok"]),
        (
            "grbl",
            "$X\nG1 A1 F100\nG1 X1e-5 F9\nG1 X1,5\n",
            ["ok", "error:20", "error:20", "error:1"],
        ),
        ("grbl", "$X\nG1 X1 F9\n$H\nG4\n", ["ok", "ok", "error:8", "error:28"]),
        ("marlin", "N1 G28*17\n", ["Error:checksum mismatch, Last Line: 0", "Resend: 1", "ok"]),
        ("marlin", "M302 P1\nG1 E201\n", ["ok", "echo: too long extrusion prevented", "ok"]),
        (
            "marlin",
            "M302 P1\nM83\nG90\nG1 E1\nG1 E1\nM114\n",
            [*["ok"] * 5, "X:0.00 Y:0.00 Z:0.00 E:1.00 Count X:0 Y:0 Z:0", "ok"],
        ),
    ],
)
def test_the_simulated_boards_have_the_real_ones_traps(machine, firmware, sent, expected):
    board = machine(firmware).board
    board.said.clear()
    board.receive(sent.encode())
    assert board.said == expected


@given(st.binary(max_size=60), st.sampled_from(list(PUMPS)))
def test_no_bytes_break_a_simulated_board(noise, firmware):
    planner = Planner(dict.fromkeys({*"XYZ", PUMPS[firmware]}, 0.0), {}, lambda *_: None, None)
    board = SimulatedMarlin(planner, {}) if firmware == "marlin" else SimulatedGrbl(planner)
    board.receive(noise + b"\n")
    board.opened()
    assert any(line.startswith(("start", "Grbl")) for line in board.said[-4:])


def test_the_checksum_is_the_one_that_marlin_expects():
    assert numbered(1, "G28") == "N1 G28*18"


@given(st.floats(-1e5, 1e5))
def test_a_number_has_no_exponent(value):
    assert number(value).lstrip("-").replace(".", "").isdecimal()
    assert float(number(value)) == pytest.approx(value, abs=0.000501)
