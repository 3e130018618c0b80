"""What people change about samples: their fields, and whether they are shown."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, lazyload

from cellwarden.learning.classes import folded
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, common, listing, search, spelling
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.tables import Measurement


def edit(
    database: Database, project_id: str, actor: str, edits: Mapping[str, rest.Changes]
) -> list[str]:
    """Change all of these measurements or none, and give the ids of those that now differ."""
    values = {key: changes.model_dump(exclude_unset=True) for key, changes in edits.items()}
    with database.transaction() as session:
        spelling.unify(session, project_id, values)
        return [
            measurement.id
            for measurement in _locked(session, project_id, list(edits))
            if _apply(session, actor, measurement, values[measurement.id])
        ]


def rename(database: Database, project_id: str, actor: str, key: str, name: str) -> None:
    with database.transaction() as session:
        (measurement,) = _locked(session, project_id, [key])
        if _apply(session, actor, measurement, {"name": name}):
            search.forget(session, project_id, key, measurement.folded_name)
            measurement.folded_name = folded(name)
            search.index(session, project_id, key, measurement.folded_name)


def set_deleted(
    database: Database, project_id: str, actor: str, ids: Sequence[str], *, deleted: bool
) -> list[str]:
    """Hide measurements, or show them again. Their files and results stay."""
    with database.transaction() as session:
        changed = [m for m in _locked(session, project_id, ids) if m.deleted != deleted]
        for measurement in changed:
            measurement.deleted = deleted
            action = "deleted" if deleted else "restored"
            audit.note(session, project_id, actor, action, measurement)
        return [measurement.id for measurement in changed]


def named(database: Database, project_id: str, names: Sequence[str]) -> dict[str, list[str]]:
    """The ids of the samples that have each name; failing any, the name in another letter case."""
    alike: dict[str, list[tuple[str, str]]] = {folded(name): [] for name in names}
    query = select(Measurement.folded_name, Measurement.name, Measurement.id).where(
        listing.visible(project_id), Measurement.folded_name.in_(alike)
    )
    with database.transaction() as session:
        for folded_name, name, key in session.execute(query):
            alike[folded_name].append((name, key))

    def matches(wanted: str) -> list[str]:
        found = alike[folded(wanted)]
        exact = [key for name, key in found if rest.tidy(name) == rest.tidy(wanted)]
        return exact or [key for _, key in found]

    return {name: matches(name) for name in set(names)}


def filed_as(database: Database, project_id: str, paths: Sequence[str]) -> dict[str, list[str]]:
    """The ids of the samples that came as each file, whatever folder is written before it."""
    found: dict[str, list[str]] = {common.folded_file(path): [] for path in paths}
    query = select(Measurement.folded_file, Measurement.id).where(
        listing.visible(project_id), Measurement.folded_file.in_(found)
    )
    with database.transaction() as session:
        for name, key in session.execute(query):
            found[name].append(key)
    return {path: found[common.folded_file(path)] for path in paths}


def names(database: Database, project_id: str, ids: Sequence[str]) -> dict[str, str]:
    """The names of those of these ids that are the project's."""
    query = select(Measurement.id, Measurement.name, listing.visible(project_id))
    with database.transaction() as session:
        found = session.execute(query.where(Measurement.id.in_(ids)))
        return {key: name for key, name, shown in found if shown}


def _locked(session: Session, project_id: str, ids: Sequence[str]) -> Sequence[Measurement]:
    query = select(Measurement).where(Measurement.id.in_(ids)).options(lazyload("*"))
    found = session.scalars(query.order_by(Measurement.id).with_for_update()).all()
    if len(found) < len(set(ids)) or any(m.project_id != project_id for m in found):
        raise NotFoundError("measurement")
    return found


def _apply(session: Session, actor: str, measurement: Measurement, values: spelling.Values) -> bool:
    changed = {}
    for field, new in values.items():
        if (old := getattr(measurement, field)) != new:
            setattr(measurement, field, new)
            changed[field] = f"{field}: {old or '(none)'} → {new or '(none)'}"
    if changed:
        action = "labelled" if "label" in changed else "edited"
        detail = "; ".join(changed.values())
        audit.note(session, measurement.project_id, actor, action, measurement, detail)
    return bool(changed)
