"""Spheroid screens: experiments whose parts are lids, which a printer works on."""

from typing import Literal, get_args

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from cellwarden.assay import Strict
from cellwarden.platform.rest.base import Body, Id
from cellwarden.platform.rest.experiments import Attempt, Enrolled, ExperimentState, Step
from cellwarden.platform.rest.machines import Revision
from cellwarden.screens.design import Design
from cellwarden.screens.plan import Plan

PRINTER, SCREEN_ASSAY, RUN_LID = "printer", "spheroids", "run_lid"
Stage = Literal["seed", "dose", "photograph"]
STAGES: tuple[Stage, ...] = get_args(Stage)
LidTask = Literal["dry-run", "seed", "dose", "photograph"]


def lid_name(number: int) -> str:
    return f"lid {number}"


class NewScreen(Body):
    design: Design

    @field_validator("design", mode="wrap")
    @classmethod
    def _in_words(cls, given: object, check: ValidatorFunctionWrapHandler) -> object:
        """Whoever filled in a form knows "drug 2", and not "drugs.1"."""
        try:
            return check(given)
        except ValidationError as error:
            problem, words = error.errors()[0], list[str]()
            for step in problem["loc"]:
                if isinstance(step, int):
                    words[-1:] = [f"{word.removesuffix('s')} {step + 1}" for word in words[-1:]]
                else:
                    words.append(step.replace("_", " "))
            cause = problem["msg"].removeprefix("Value error, ").lower()
            raise ValueError(f"{', '.join(words)} ({cause})") from error


class LidState(Strict):
    number: int
    attempt: int
    steps: dict[str, Step]
    """Those that have begun, by their task."""
    measurement: Enrolled | None

    @property
    def name(self) -> str:
        return lid_name(self.number)

    @property
    def begun(self) -> list[Step]:
        return [self.steps[stage] for stage in STAGES if stage in self.steps]

    @property
    def next_stage(self) -> Stage | None:
        """None once it is finished, here or on a printer from which it was uploaded."""
        if self.measurement and not self.begun and self.attempt == 1:
            return None
        done = {step.name for step in self.begun if step.state == "done"}
        return next((stage for stage in STAGES if stage not in done), None)


class Screen(ExperimentState):
    plan: Plan
    lids: tuple[LidState, ...]


class LidRun(Body):
    """An operator's start. A stage that was interrupted goes on from where it was."""

    machine_id: Id
    revision: Revision
    """The printer's, as it was read."""
    lid: int = Field(ge=1, le=1000)
    task: LidTask


class LidJob(Strict):
    """What the printer's gateway is told for a `LidRun`."""

    experiment_id: Id
    screen: str
    plan: Plan
    lid: int
    attempt: Attempt
    task: LidTask
    begun: tuple[str, ...]
    """The stages that the facility has heard of, which the gateway's journal must know too."""
