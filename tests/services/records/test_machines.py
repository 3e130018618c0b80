"""What keeps a stale or stray command from moving a machine."""

import uuid
from datetime import timedelta

import pytest

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, commands, machines, tables
from cellwarden_services.api.records.errors import ConflictError
from tests.services.examples import lab, together

JOG = {
    "action": "jog",
    "label": "Jog",
    "blanks": [{"name": "by_mm", "label": "By (mm)", "limits": (-5, 5)}],
}
QUESTION = {"id": "q1", "text": "Is the tube in slot 3?", "choices": ["yes", "no"]}


class Gateway:
    def __init__(self, database, key=None):
        self.database, self.project = database, lab(database)
        self.key, self.boot, self.beat = key or uuid.uuid4().hex, uuid.uuid4().hex, 0

    def report(self, outcomes=(), **status):
        self.beat += 1
        contact = rest.Contact(
            name="Arm",
            key=self.key,
            boot=self.boot,
            beat=self.beat,
            status={"kind": "arm", "state": "idle", "activity": "x", "controls": [JOG]} | status,
            outcomes=outcomes,
        )
        self.id = machines.hear(self.database, self.project, contact)
        return self

    def seen(self):
        return machines.find(self.database, self.project, self.id)

    def give(self, action="jog", key=None, **fields):
        arguments = {"by_mm": 1} if action == "jog" else {}
        order = {"action": action, "revision": self.seen().revision, "arguments": arguments}
        place = self.database, self.project, "ada", key or uuid.uuid4().hex
        return commands.give(*place, self.id, rest.Order(**order | fields))

    def due(self):
        found = commands.due(self.database, self.id, self.boot, commands.now())
        return [command.action for command in found.commands]


@pytest.fixture
def arm(database):
    return Gateway(database).report()


@pytest.fixture
def later(monkeypatch):
    def move(seconds):
        moment = tables.now() + timedelta(seconds=seconds)
        for module in (tables, machines, commands):
            monkeypatch.setattr(module, "now", lambda: moment)

    return move


def test_a_command_is_given_once_and_delivered_until_its_outcome_is_told(arm, database):
    revision = arm.seen().revision
    first, *others = together(lambda: arm.give(key="same", revision=revision))
    assert others == [first] * 5
    assert arm.due() == arm.due() == ["jog"]
    arm.report([{"command_id": first.id, "refusal": "the joint is at its limit"}])
    assert arm.due() == []
    assert arm.give(key="same", revision=revision).refusal == "the joint is at its limit"
    trail = audit.page(database, arm.project, rest.Paging(), arm.id).items
    assert [(entry.actor, entry.detail) for entry in reversed(trail)] == [
        ("ada", "Jog (by_mm: 1.0)"),
        ("machine: Arm", "Jog (by_mm: 1.0): the joint is at its limit"),
    ]


def test_of_operators_who_saw_the_same_state_only_one_moves_the_machine(arm):
    revision = arm.seen().revision

    def attempt():
        try:
            return arm.give(revision=revision)
        except ConflictError:
            return None

    assert len(list(filter(None, together(attempt)))) == 1
    with pytest.raises(InputError, match="revision"):
        arm.give(revision=None)


def test_a_move_expires_and_a_silent_machine_takes_only_a_halt_which_does_not(arm, later):
    arm.give()
    later(rest.COMMAND_LIFE_S)
    assert (arm.due(), arm.seen().last_command.state, arm.seen().silent) == ([], "lapsed", False)
    later(rest.SILENCE_S)
    with pytest.raises(ConflictError, match="silent"):
        arm.give()
    arm.give("stop", revision=None)
    later(3600)
    assert (arm.seen().silent, arm.due()) == (True, ["stop"])


def test_neither_a_halt_nor_a_restart_leaves_a_move_waiting(arm, database):
    arm.give()
    arm.give("pause")
    assert arm.due() == ["pause"]
    arm.give()
    before = arm.seen().revision
    restarted = Gateway(database, arm.key).report()
    assert (restarted.due(), restarted.seen().last_command.state) == ([], "lapsed")
    with pytest.raises(ConflictError, match="moved on"):
        restarted.give(revision=before)


def test_only_what_is_offered_or_asked_is_passed_on(arm):
    for arguments in ({}, {"by_mm": 6}, {"by_mm": "1"}, {"by_mm": True}, {"by_mm": 1, "x": 1}):
        with pytest.raises(InputError):
            arm.give(arguments=arguments)
    with pytest.raises(ConflictError, match="does not offer"):
        arm.give("start")
    arm.report(state="asking", question=QUESTION)
    with pytest.raises(ConflictError, match="not asking"):
        arm.give("answer", question_id="q0", arguments={"choice": "yes"})
    with pytest.raises(InputError, match="yes, no"):
        arm.give("answer", question_id="q1", arguments={"choice": "perhaps"})
    arm.give("answer", question_id="q1", arguments={"choice": "no"})
    assert arm.due() == ["answer"]


def test_an_overtaken_report_and_a_second_gateway_change_nothing(arm, database, later):
    arm.report(state="running")
    arm.beat = 0
    assert arm.report(state="idle").seen().status.state == "running"
    with pytest.raises(ConflictError, match="another gateway"):
        Gateway(database).report()
    later(rest.SILENCE_S + 1)
    assert Gateway(database).report().id == arm.id
