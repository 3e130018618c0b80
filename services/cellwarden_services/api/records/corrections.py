"""Corrected dots. Each save adds a revision, and the last one of an image counts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, aliased, undefer

from cellwarden.platform import rest
from cellwarden.platform.training import CorrectedSample
from cellwarden_services.api.records import audit, common, listing
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError
from cellwarden_services.api.records.tables import Correction, Measurement, Result


def standing[Q: Select[*tuple[Any, ...]]](query: Q, project_id: str) -> Q:
    """Narrows a query to the corrections that count, with their measurements and results."""
    other = aliased(Correction)
    last = select(func.max(other.revision)).where(
        other.measurement_id == Correction.measurement_id, other.image == Correction.image
    )
    return (
        query.select_from(Correction)
        .join(Measurement, Measurement.id == Correction.measurement_id)
        .join(Result, Result.id == Correction.result_id)
        .where(Correction.project_id == project_id, ~Measurement.deleted)
        .where(Correction.revision == last.scalar_subquery(), Correction.count.is_not(None))
    )


def of(database: Database, project_id: str, measurement_id: str) -> list[rest.Image]:
    """A measurement's corrected images."""
    query = standing(select(Correction), project_id).where(Measurement.id == measurement_id)
    with database.transaction() as session:
        return [
            rest.Image(name=c.image, result_id=c.result_id, found=c.found, corrected=c.count)
            for c in session.scalars(query.order_by(Correction.image))
        ]


def last(database: Database, measurement_id: str, image: str) -> Correction | None:
    """It may be a withdrawal."""
    with database.transaction() as session:
        found = _last(session, measurement_id, image)
        session.expunge_all()
        return found


def save(
    database: Database,
    project_id: str,
    actor: str,
    measurement_id: str,
    image: str,
    wanted: rest.Correction,
    *,
    found: int,
) -> None:
    """Raises `ConflictError` if someone has saved other dots since `wanted.revision`."""
    dots = wanted.model_dump(mode="json")["dots"]
    new = Correction(
        project_id=project_id,
        measurement_id=measurement_id,
        image=image,
        revision=wanted.revision + 1,
        result_id=wanted.result_id,
        dots=dots,
        found=found,
        count=None if dots is None else len(dots),
        actor=actor,
    )
    try:
        with database.transaction() as session:
            (measurement,) = listing.load(session, project_id, [measurement_id])
            before = _last(session, measurement_id, image)
            # This also lets a request through whose first answer was lost.
            if dots == (before.dots if before else None):
                return
            if wanted.revision != (before.revision if before else 0):
                raise _conflict(before)
            session.add(new)
            change = "withdrawn" if dots is None else f"{found} found, {len(dots)} marked"
            audit.note(session, project_id, actor, "corrected", measurement, f"{image}: {change}")
    except IntegrityError as error:
        raise _conflict(last(database, measurement_id, image)) from error


def samples(
    database: Database, project_id: str, request: rest.TrainingRequest, protocol: str
) -> Sequence[CorrectedSample]:
    """Each result that has corrected images, oldest first."""
    query = standing(select(*common.taught(request), Correction.image, Correction.dots), project_id)
    query = query.add_columns(Result.manifest_sha256.label("manifest"), Result.parameters)
    query = query.where(Measurement.assay == request.assay, Result.protocol == protocol)
    found: dict[str, dict[str, Any]] = {}
    with database.transaction() as session:
        for row in session.execute(query.order_by(Result.id, Correction.image)).mappings():
            own = dict(row)
            image, dots = own.pop("image"), own.pop("dots")
            found.setdefault(own["result_id"], own | {"dots": {}})["dots"][image] = dots
    return [CorrectedSample.model_validate(values) for values in found.values()]


def _last(session: Session, measurement_id: str, image: str) -> Correction | None:
    query = select(Correction).filter_by(measurement_id=measurement_id, image=image)
    query = query.options(undefer(Correction.dots)).order_by(Correction.revision.desc())
    return session.scalar(query.limit(1))


def _conflict(theirs: Correction | None) -> ConflictError:
    who = theirs.actor if theirs else "someone"
    return ConflictError(f"the dots of this image were changed in the meantime, by {who}")
