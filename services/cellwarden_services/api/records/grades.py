"""People's grades. Of a measurement's results, the newest that has any is the one that counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import aliased

from cellwarden.learning.from_grades import Tile
from cellwarden.platform import rest
from cellwarden.platform.training import GradedSample
from cellwarden_services.api.records import audit, common, listing
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Grade, Measurement, Result, now

_SITTING = timedelta(hours=1)
"""The trail notes a grader's work on an image once in this time, and every change of mind."""


class Vote(NamedTuple):
    measurement_id: str
    result_id: str
    tile: str
    tile_row: int
    tile_column: int
    grader: str
    grade: str
    created_at: datetime


@dataclass(frozen=True)
class Image:
    """A measurement, with its latest result."""

    id: str
    result_id: str
    arrays_sha256: str


def standing[Q: Select[*tuple[Any, ...]]](query: Q, project_id: str) -> Q:
    """Narrows a query to the grades and skips that count, with their measurements and results."""
    other = aliased(Grade)
    newest = select(func.max(other.result_id)).where(other.measurement_id == Grade.measurement_id)
    return (
        query.select_from(Grade)
        .join(Measurement, Measurement.id == Grade.measurement_id)
        .join(Result, Result.id == Grade.result_id)
        .where(Grade.project_id == project_id, ~Measurement.deleted)
        .where(Grade.result_id == newest.scalar_subquery())
    )


def of(database: Database, project_id: str, assay: str, sample: str | None = None) -> list[Vote]:
    """Skips too; oldest first."""
    query = standing(select(*(getattr(Grade, field) for field in Vote._fields)), project_id)
    with database.transaction() as session:
        rows = session.execute(_among(query, assay, sample).order_by(Grade.id))
        return [Vote(*row) for row in rows]


def images(database: Database, project_id: str, assay: str, sample: str | None) -> list[Image]:
    """Oldest first."""
    query = select(Measurement.id, Result.id, Result.arrays_sha256).join(Measurement.result)
    query = _among(query.where(listing.visible(project_id)), assay, sample)
    with database.transaction() as session:
        return [Image(*row) for row in session.execute(query.order_by(Measurement.id))]


def graded_result(database: Database, measurement_id: str) -> str | None:
    query = select(func.max(Grade.result_id)).filter_by(measurement_id=measurement_id)
    with database.transaction() as session:
        return session.scalar(query)


def save(
    database: Database,
    project_id: str,
    grader: str,
    measurement_id: str,
    result_id: str,
    grades: Mapping[Tile, str | None],
) -> None:
    """Saving the same again changes nothing. The trail never tells which grade was given."""
    own = {"measurement_id": measurement_id, "result_id": result_id, "grader": grader}
    with database.transaction() as session:
        # Of two copies of one request, the second then sees the first's grades.
        session.execute(
            update(Measurement).filter_by(id=measurement_id).values(assay=Measurement.assay)
        )
        (measurement,) = listing.load(session, project_id, [measurement_id])
        earlier = {g.tile: g for g in session.scalars(select(Grade).filter_by(**own))}
        is_noted = any(now() - g.created_at < _SITTING for g in earlier.values())
        for tile, grade in grades.items():
            if (before := earlier.get(tile.name)) is None:
                if grade is None:
                    continue
                place = {"tile": tile.name, "tile_row": tile.row, "tile_column": tile.column}
                session.add(Grade(project_id=project_id, grade=grade, **own, **place))
                if not is_noted:
                    audit.note(session, project_id, grader, "graded tiles of", measurement)
                    is_noted = True
            elif grade is None:
                session.delete(before)
                audit.note(
                    session, project_id, grader, "withdrew a grade of", measurement, tile.name
                )
            elif grade != before.grade:
                before.grade, before.created_at = grade, now()
                audit.note(
                    session, project_id, grader, "changed a grade of", measurement, tile.name
                )


def samples(
    database: Database, project_id: str, request: rest.TrainingRequest, protocol: str
) -> Sequence[GradedSample]:
    """Each result that has graded tiles, oldest first. Its donor stands for its cell line."""
    votes = standing(select(Grade.result_id, Grade.tile, Grade.grader, Grade.grade), project_id)
    votes = _among(votes, request.assay, None).where(Result.protocol == protocol)
    votes = votes.where(Grade.grade != rest.SKIPPED).order_by(Grade.tile, Grade.grader)
    found: dict[str, dict[str, dict[str, str]]] = {}
    query = select(*common.taught(request), Measurement.donor.label("line"))
    query = query.join_from(Measurement, Result, Result.measurement_id == Measurement.id)
    with database.transaction() as session:
        for result_id, tile, grader, grade in session.execute(votes):
            found.setdefault(result_id, {}).setdefault(tile, {})[grader] = grade
        rows = session.execute(query.where(Result.id.in_(found)).order_by(Result.id)).mappings()
        return [GradedSample(**row, votes=found[row["result_id"]]) for row in rows]


def _among[Q: Select[*tuple[Any, ...]]](query: Q, assay: str, sample: str | None) -> Q:
    query = query.where(Measurement.assay == assay)
    return query.where(Measurement.id == sample) if sample else query
