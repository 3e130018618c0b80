"""The registry: every model that a project has trained, and which of them serve."""

from collections.abc import Iterator

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, undefer

from cellwarden.learning.card import Card
from cellwarden.platform import rest
from cellwarden.platform.events import ModelTrained, Promoted
from cellwarden_services.api.records import audit, common, outbox
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.errors import ConflictError, NotFoundError
from cellwarden_services.api.records.tables import Model, Project, Training, now


def add(database: Database, event: ModelTrained, card: Card) -> None:
    """Keep the first model that a training gives, unless it was cancelled."""
    with database.transaction() as session:
        if not outbox.close(session, event.job_id, "answered"):
            return
        session.get_one(Project, event.project_id, with_for_update={"key_share": True})
        latest = select(func.max(Model.version)).filter_by(project_id=event.project_id)
        training = session.get_one(Training, event.subject_id)
        training.model_version = (session.scalar(latest) or 0) + 1
        training.state, training.share, training.step, training.failure = "done", 1.0, "", None
        session.add(
            Model(
                project_id=event.project_id,
                version=training.model_version,
                training_id=training.id,
                assay=card.assay,
                protocol=card.protocol,
                group_by=training.group_by,
                card=card.model_dump(mode="json"),
                files=event.files,
                logs=event.logs,
                data_sha256=training.data_sha256,
            )
        )


def serving(session: Session, project_id: str, assay: str, protocol: str) -> Model | None:
    return session.scalar(_promoted(project_id, assay).filter_by(protocol=protocol).limit(1))


def promoted(session: Session, project_id: str, assay: str) -> tuple[Promoted, ...]:
    """The model that serves each of an assay's protocols; the one promoted last comes first."""
    found: dict[str, Promoted] = {}
    for model in session.scalars(_promoted(project_id, assay)):
        found.setdefault(model.protocol, Promoted(version=model.version, files=model.files))
    return tuple(found.values())


def find_serving(
    database: Database, project_id: str, assay: str, protocol: str
) -> rest.Model | None:
    with database.transaction() as session:
        model = serving(session, project_id, assay, protocol)
        return _view(session, model) if model else None


def withdrawn(database: Database, project_id: str) -> set[int]:
    """The versions that are not promoted. One of them that a result names was rolled back."""
    query = select(Model.version).filter_by(project_id=project_id, promoted_at=None)
    with database.transaction() as session:
        return set(session.scalars(query))


def find(database: Database, project_id: str, version: int) -> rest.Model:
    with database.transaction() as session:
        return _view(session, _load(session, project_id, version))


def page(database: Database, project_id: str, paging: rest.Paging) -> rest.Page[rest.Model]:
    query = select(Model).filter_by(project_id=project_id).options(undefer(Model.card))
    with database.transaction() as session:
        found = session.scalars(common.newest(query, Model.id, paging)).all()
        return common.page_of([_view(session, model) for model in found], paging)


def newest(database: Database, project_id: str, assay: str) -> Iterator[rest.Model]:
    """An assay's models, newest first. Each is read only when it is asked for."""
    query = select(Model.version).filter_by(project_id=project_id, assay=assay)
    with database.transaction() as session:
        versions = session.scalars(query.order_by(Model.version.desc())).all()
    return (find(database, project_id, version) for version in versions)


def promote(database: Database, project_id: str, actor: str, version: int) -> rest.Model:
    with database.transaction() as session:
        model = _load(session, project_id, version)
        if (before := _rival(session, model)) is not model:
            model.promoted_at = now()
            detail = f"in place of {before.name}" if before else ""
            audit.note(session, project_id, actor, "promoted", model, detail)
        return _view(session, model)


def roll_back(database: Database, project_id: str, actor: str, version: int) -> rest.RolledBack:
    """Withdraw a model that serves. The one that was promoted before it serves again."""
    with database.transaction() as session:
        model = _load(session, project_id, version)
        if _rival(session, model) is not model:
            raise ConflictError(f"{model.name} is not promoted, so it cannot be rolled back")
        model.promoted_at = None
        after = _rival(session, model)
        detail = f"to {after.name if after else rest.NO_MODEL}"
        audit.note(session, project_id, actor, "rolled back", model, detail)
        return rest.RolledBack(promoted=_view(session, after) if after else None)


def _promoted(project_id: str, assay: str) -> Select[Model]:
    query = select(Model).filter_by(project_id=project_id, assay=assay)
    return query.where(Model.promoted_at.is_not(None)).order_by(Model.promoted_at.desc())


def _load(session: Session, project_id: str, version: int) -> Model:
    if model := session.scalar(select(Model).filter_by(project_id=project_id, version=version)):
        return model
    raise NotFoundError("model")


def _rival(session: Session, model: Model) -> Model | None:
    """The model that serves this one's assay and protocol."""
    return serving(session, model.project_id, model.assay, model.protocol)


def _view(session: Session, model: Model) -> rest.Model:
    stored = {name: getattr(model, name) for name in rest.Model.model_fields if name != "promoted"}
    promoted = model.promoted_at is not None and _rival(session, model) is model
    return rest.Model(**stored, promoted=promoted)
