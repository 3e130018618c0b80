"""A project's measurements and their results."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query
from fastapi.concurrency import run_in_threadpool

from cellwarden.platform import rest
from cellwarden_services.api import intake
from cellwarden_services.api.access import Here, InProject
from cellwarden_services.api.records import measurements

router = APIRouter(prefix="/measurements", tags=["measurements"])
_RECHECK_S = 0.5
"""Another API process may be the one that hears of a result."""


@router.post("", status_code=202)
def submit_measurement(
    here: Here,
    project: InProject,
    submission: rest.Submission,
    idempotency_key: Annotated[rest.Name, Header(description="The same on every retry.")],
) -> rest.Measurement:
    """Accept a measurement whose files are uploaded. Once accepted, it is kept."""
    return intake.accept(here, project.id, idempotency_key, submission)


@router.get("")
def list_measurements(
    here: Here,
    project: InProject,
    state: rest.State | None = None,
    before: Annotated[rest.Id | None, Query(description="The last id of the last page.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[rest.Measurement]:
    """List measurements, newest first."""
    return measurements.page(here.database, project.id, state, before, limit)


@router.get("/{measurement_id}")
async def get_measurement(
    here: Here,
    project: InProject,
    measurement_id: rest.Id,
    wait_s: Annotated[float, Query(ge=0, le=60, description="Hold on while it is pending.")] = 0,
) -> rest.Measurement:
    """Show a measurement with its results, or the cause of its failure."""
    deadline = time.monotonic() + wait_s
    with here.changes.watch(measurement_id) as changed:
        while True:
            changed.clear()
            found = await run_in_threadpool(_find, here, project, measurement_id)
            left_s = deadline - time.monotonic()
            if found.state != "pending" or left_s <= 0 or here.worker.stop.is_set():
                return found
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), min(left_s, _RECHECK_S))


@router.post("/{measurement_id}/retry", status_code=202)
def retry_measurement(here: Here, project: InProject, measurement_id: rest.Id) -> rest.Measurement:
    """Try a failed measurement again. Any other is left as it is."""
    measurements.retry(here.database, project.id, measurement_id)
    here.dispatcher.wake()
    return _find(here, project, measurement_id)


def _find(here: Here, project: rest.Project, measurement_id: str) -> rest.Measurement:
    if found := measurements.find(here.database, project.id, measurement_id):
        return found
    raise HTTPException(404, "there is no such measurement")
