"""A project's spheroid screens. Each is also an experiment, with the same id."""

from functools import partial
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from cellwarden.platform import rest
from cellwarden.screens.bench import write_bench
from cellwarden.screens.sheet import TEMPLATE
from cellwarden_services.api import commanding, downloads, screens, sheets
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.records import lids
from cellwarden_services.api.routes import files
from cellwarden_services.api.routes.parameters import CommandWait, RetryKey

router = APIRouter(tags=["screens"])


@router.post("/screens", status_code=201)
def design_screen(
    here: Here, who: Who, project: InProject, wanted: rest.NewScreen, key: RetryKey
) -> rest.Screen:
    """Work out a design's layout and stocks, or say why it cannot be run."""
    return screens.create(here, project.id, who.name, key, wanted.design)


@router.get("/screen-sheet", **downloads.ROUTE)
def download_template() -> StreamingResponse:
    """Fetch an example of a design's spreadsheet, to fill in."""
    content = TEMPLATE.encode("utf-8-sig")
    return downloads.attachment([content], "screen design.csv", len(content), "text/csv")


@router.post("/screen-sheet", status_code=201, openapi_extra=files.BODY)
async def import_design(
    here: Here,
    who: Who,
    project: InProject,
    request: Request,
    key: RetryKey,
    file: rest.Name = "screen",
) -> rest.Screen:
    """Like `POST /screens`, from a CSV or xlsx file. `file` names a screen that has no name."""
    named = PureWindowsPath(file)
    stem = "".join(c for c in named.stem if c.isprintable())[:60].strip(". ") or "screen"
    suffix = ".json" if named.suffix.casefold() == ".json" else ".sheet"
    with TemporaryDirectory(prefix="design-") as folder:
        with (path := Path(folder, stem + suffix)).open("wb") as sheet:
            await files.receive(request, sheet, sheets.MAX_BYTES)
        return await run_in_threadpool(screens.create, here, project.id, who.name, key, path)


@router.get("/screens/{experiment_id}")
def get_screen(here: Here, project: InProject, experiment_id: rest.Id) -> rest.Screen:
    """Show a screen's plan, each lid's stages, and its result so far."""
    return screens.find(here, project.id, experiment_id)


@router.get("/screens/{experiment_id}/bench", **downloads.ROUTE)
def download_bench(here: Here, project: InProject, experiment_id: rest.Id) -> StreamingResponse:
    """Fetch a zip of the plan, its recipes as tables, and a page to print."""
    plan = screens.plan_of(here, project.id, experiment_id)
    with TemporaryDirectory(prefix="bench-") as folder:
        write_bench(Path(folder), plan)
        return downloads.folder(Path(folder), f"{plan.design.name} plan")


@router.post("/screens/{experiment_id}/runs", status_code=202)
async def run_lid(
    here: Here,
    who: Who,
    project: InProject,
    experiment_id: rest.Id,
    wanted: rest.LidRun,
    key: RetryKey,
    wait_s: CommandWait = 0,
) -> rest.Command:
    """Command a printer to start a lid's next stage, go on with it, or make a dry run."""
    give = partial(lids.run, here.database, project.id, who.name, key, experiment_id, wanted)
    return await commanding.dispatch(here, give, wait_s)
