"""Listings as CSV or xlsx files."""

from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from cellwarden.platform import rest
from cellwarden.tables import writing
from cellwarden_services.api import downloads, pooling, spreadsheets
from cellwarden_services.api.access import Here, InProject, require_for
from cellwarden_services.api.grading import standings
from cellwarden_services.api.records import experiments

router = APIRouter(prefix="/exports", tags=["exports"])
Format = Literal["csv", "xlsx"]
_WRITERS = {
    "csv": (writing.dump_csv, "text/csv; charset=utf-8"),
    "xlsx": (
        writing.dump_xlsx,
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
}


@router.get("/samples.{extension}", **downloads.ROUTE)
def export_samples(
    here: Here, project: InProject, extension: Format, wanted: Annotated[rest.Filter, Query()]
) -> StreamingResponse:
    """Fetch samples with their latest results and verdicts; with `state=failed`, the failures."""
    require_for(project, wanted)
    lines = spreadsheets.of_samples(here.database, project.id, wanted)
    return _file(lines, f"{project.name} samples", extension)


@router.get("/experiments/{experiment_id}/result.{extension}", **downloads.ROUTE)
def export_experiment(
    here: Here, project: InProject, experiment_id: rest.Id, extension: Format
) -> StreamingResponse:
    """Fetch what an experiment's measurements give together, such as a screen's potencies."""
    found = pooling.state(here, project.id, experiment_id)
    return _file(spreadsheets.of_findings(found), f"{found.name} result", extension)


@router.get("/experiments/{experiment_id}/measurements.{extension}", **downloads.ROUTE)
def export_enrolled(
    here: Here, project: InProject, experiment_id: rest.Id, extension: Format
) -> StreamingResponse:
    """Fetch the results of each of an experiment's measurements, such as a screen's drops."""
    found, enrolled, _ = experiments.find(here.database, project.id, experiment_id)
    lines = spreadsheets.of_enrolled(here.database, project.id, enrolled)
    return _file(lines, f"{found.name} measurements", extension)


@router.get("/grading/{assay}/grades.{extension}", **downloads.ROUTE)
def export_grades(
    here: Here, project: InProject, assay: rest.Name, extension: Format
) -> StreamingResponse:
    """Fetch each grader's grade of each tile, with its consensus."""
    lines = standings.grade_lines(here, project.id, assay)
    return _file(lines, f"{project.name} grades", extension)


@router.get("/grading/{assay}/graders.{extension}", **downloads.ROUTE)
def export_graders(
    here: Here, project: InProject, assay: rest.Name, extension: Format
) -> StreamingResponse:
    """Fetch each grader's F-measures and kappa, and the model's in their place."""
    lines = standings.grader_lines(standings.state(here, project.id, assay))
    return _file(lines, f"{project.name} graders", extension)


@router.get("/models.{extension}", **downloads.ROUTE)
def export_models(here: Here, project: InProject, extension: Format) -> StreamingResponse:
    """Fetch the models with their scores."""
    lines = spreadsheets.of_models(here.database, project.id)
    return _file(lines, f"{project.name} models", extension)


@router.get("/trainings.{extension}", **downloads.ROUTE)
def export_trainings(here: Here, project: InProject, extension: Format) -> StreamingResponse:
    """Fetch the trainings."""
    lines = spreadsheets.of_trainings(here.database, project.id)
    return _file(lines, f"{project.name} trainings", extension)


@router.get("/audit.{extension}", **downloads.ROUTE)
def export_audit(here: Here, project: InProject, extension: Format) -> StreamingResponse:
    """Fetch the audit trail."""
    lines = spreadsheets.of_audit(here.database, project.id)
    return _file(lines, f"{project.name} audit", extension)


def _file(lines: Iterable[spreadsheets.Line], name: str, extension: Format) -> StreamingResponse:
    # It is finished on disk first, so that a fault gives an error and never a table cut short.
    write, media_type = _WRITERS[extension]
    file = TemporaryFile()  # noqa: SIM115 - the response closes it
    try:
        write(file, lines)
    except BaseException:
        file.close()
        raise
    return downloads.attachment(
        downloads.chunks_of(file), f"{name}.{extension}", file.tell(), media_type
    )
