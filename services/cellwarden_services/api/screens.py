"""Makes a screen from its design, and shows it with each lid's stages."""

from pathlib import Path

from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.screens.design import Design
from cellwarden.screens.plan import Plan
from cellwarden.screens.planning import make_plan
from cellwarden.screens.sheet import read_design
from cellwarden_services.api import apart, pooling
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.intake import describe
from cellwarden_services.api.records import experiments, lids


def create(
    here: Facility, project_id: str, actor: str, retry_key: str, design: Design | Path
) -> rest.Screen:
    """From a design or its spreadsheet."""
    plan = make_plan(design if isinstance(design, Design) else apart.run(read_design, design))
    parts = tuple(rest.lid_name(lid.number) for lid in plan.lids)
    try:
        wanted = rest.NewExperiment(name=plan.design.name, assay=rest.SCREEN_ASSAY, parts=parts)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from error
    planned = experiments.Planned("screen", plan.model_dump(mode="json"), plan.id)
    place = here.database, project_id, actor, retry_key
    return find(here, project_id, experiments.create(*place, plan.design, wanted, planned).id)


def plan_of(here: Facility, project_id: str, experiment_id: str) -> Plan:
    stored = experiments.plan_of(here.database, project_id, experiment_id, "screen")
    return Plan.model_validate(stored)


def find(here: Facility, project_id: str, experiment_id: str) -> rest.Screen:
    plan = plan_of(here, project_id, experiment_id)
    state = pooling.state(here, project_id, experiment_id)
    own = (lids.state(state, lid.number, state.steps, state.measurements) for lid in plan.lids)
    return rest.Screen(**dict(state), plan=plan, lids=tuple(own))
