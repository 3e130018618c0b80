"""A gateway's own guards, for commands that the network delays, repeats or reorders."""

import time
from types import SimpleNamespace

import pytest

from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden_services.gateways.link import Link


class Wire:
    """Both ends of a link: a machine that notes what it obeys, and the facility's answers."""

    def __init__(self):
        self.obeyed, self.contacts, self.progress = [], [], []
        self.link = Link(SimpleNamespace(connect=lambda **_: self), "Arm", "0" * 32, self)

    def status(self):
        return rest.MachineStatus(kind="arm", state="idle", activity="Ready.")

    def steps(self):
        return self.progress

    def obey(self, command):
        self.obeyed.append(command.action)

    def contact(self, contact, _wait_s):
        self.contacts.append(contact)
        return rest.Deliveries(commands=self.answer())

    def deliver(self, *commands, answer=None):
        self.answer = answer or (lambda: commands)
        self.link.listen(bool)

    def refusals(self):
        self.deliver()
        return [outcome.refusal for outcome in self.contacts[-1].outcomes]


def command(action, revision):
    within_s = None if action in rest.HALTS else rest.COMMAND_LIFE_S
    fields = {"question_id": None, "arguments": {}, "within_s": within_s}
    return rest.Delivery(id=f"{revision:032x}", revision=revision, action=action, **fields)


def test_a_command_that_comes_twice_is_obeyed_once():
    wire = Wire()
    wire.deliver(command("jog", 1))
    wire.deliver(command("jog", 1))
    assert wire.obeyed == ["jog"]


def test_a_start_that_a_stop_has_overtaken_is_refused_and_a_later_one_is_not():
    wire = Wire()
    wire.deliver(command("stop", 2))
    wire.deliver(command("start", 1), command("resume", 3))
    assert wire.obeyed == ["stop", "resume"]
    assert wire.refusals() == ["the machine was told to halt after this command", None]


def test_after_the_computer_has_slept_only_a_halt_is_obeyed(monkeypatch):
    def late():
        woken_s = time.time() + 3600
        monkeypatch.setattr(time, "time", lambda: woken_s)
        return command("pause", 1), command("start", 2)

    wire = Wire()
    wire.deliver(answer=late)
    assert wire.obeyed == ["pause"]
    assert "too late" in wire.refusals()[1]


def test_outcomes_and_steps_are_told_again_until_the_facility_has_answered():
    def away():
        raise OutageError("away")

    wire = Wire()
    wire.deliver(command("start", 1))
    wire.progress = [rest.Progress(experiment_id="1" * 32, part="a", name="dose", state="done")]
    with pytest.raises(OutageError):
        wire.deliver(answer=away)
    wire.deliver()
    wire.deliver()
    assert [(len(c.outcomes), len(c.steps)) for c in wire.contacts[1:]] == [(1, 1), (1, 1), (0, 0)]
