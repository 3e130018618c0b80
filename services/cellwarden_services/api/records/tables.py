"""The tables. A change here needs a migration, and the last migration is the format's version."""

import secrets
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from cellwarden.platform import rest

Json = dict[str, Any]


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Ids sort by age, which lets a listing page through them."""
    return f"{time.time_ns():016x}{secrets.token_hex(8)}"


def first_id_at(time_s: float) -> str:
    return f"{min(max(int(time_s) * 10**9, 0), 2**64 - 1):016x}{0:016x}"


class _UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets the time zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Table(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        datetime: _UtcDateTime,
        Json: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


class Record(Table):
    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id, sort_order=-2)
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-2)


class ProjectRecord(Record):
    __abstract__ = True

    project_id: Mapped[str] = mapped_column(ForeignKey("project.id"), sort_order=-1)


class Project(Record):
    __tablename__ = "project"

    name: Mapped[str] = mapped_column(unique=True)


class User(Record):
    __tablename__ = "account"

    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    owner: Mapped[bool] = mapped_column(default=False)


class Member(ProjectRecord):
    __tablename__ = "member"
    __table_args__ = (UniqueConstraint("user_id", "project_id"),)

    user_id: Mapped[str] = mapped_column(ForeignKey("account.id"))
    role: Mapped[rest.Role] = mapped_column(Text)

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)

    @property
    def name(self) -> str:
        return self.user.name


class Login(Record):
    """A browser's session."""

    __tablename__ = "login"

    sha256: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("account.id"))


class Guess(Record):
    """A recent try at a password that has not proved right."""

    __tablename__ = "guess"

    folded_name: Mapped[str] = mapped_column(index=True)
    address: Mapped[str] = mapped_column(index=True)


class Token(Record):
    __tablename__ = "token"

    sha256: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    project_id: Mapped[str | None] = mapped_column(ForeignKey("project.id"))
    """None for an owner, who may enter every project."""
    role: Mapped[rest.Role] = mapped_column(Text)
    created_by: Mapped[str]
    revoked_at: Mapped[datetime | None]


class AuditEntry(Record):
    """Triggers refuse to change or remove one."""

    __tablename__ = "audit"
    __table_args__ = (Index(None, "project_id", "id"), Index(None, "subject_id", "id"))

    project_id: Mapped[str | None] = mapped_column(ForeignKey("project.id"))
    """None for what concerns the whole facility."""
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    subject_id: Mapped[str]
    detail: Mapped[str]


class Job(ProjectRecord):
    """The outbox: an event that the broker should hold until it has an answer."""

    __tablename__ = "job"
    __table_args__ = (Index(None, "state", "service", "published_at", "id"),)

    service: Mapped[str]
    event: Mapped[str | None]
    """Dropped once it has an answer."""
    state: Mapped[str] = mapped_column(default="open")
    """Then "answered", "failed" or "cancelled"."""
    published_at: Mapped[datetime | None]
    """When the broker last confirmed it; None while it waits to be published."""
    alive_until: Mapped[datetime | None]
    """Until when it is known to be with the broker or a worker."""
    publications: Mapped[int] = mapped_column(default=0)


class Result(Record):
    """Only its verdict is written later, and only once."""

    __tablename__ = "result"
    __table_args__ = (Index(None, "measurement_id", "id"),)

    measurement_id: Mapped[str] = mapped_column(ForeignKey("measurement.id"))
    manifest_sha256: Mapped[str]
    parameters: Mapped[Json]
    code_version: Mapped[str]
    protocol: Mapped[str]
    values: Mapped[Json] = mapped_column("result_values")
    arrays_sha256: Mapped[str]
    model_version: Mapped[int | None]
    verdict: Mapped[Json | None]
    no_verdict: Mapped[str | None]


FILTERED = ("label", "instrument", "state", "assay")
"""The fields that filter a listing, those with the most values first."""


def _filter_index(column: str) -> Index:
    """It holds every other condition too, so that a listing need not visit the table."""
    others = (other for other in (*FILTERED, "folded_name") if other != column)
    return Index(f"ix_measurement_by_{column}", "project_id", "deleted", column, "id", *others)


class Measurement(ProjectRecord):
    """With its sample's fields: one table lets each filter of a listing have an ordered index."""

    __tablename__ = "measurement"
    __table_args__ = (
        UniqueConstraint("project_id", "retry_key"),
        Index(None, "project_id", "deleted", "id"),
        Index(None, "project_id", "deleted", "folded_name", "id"),
        Index(None, "project_id", "deleted", "alert", "id"),
        Index(None, "manifest_sha256", "project_id", "deleted"),
        Index(None, "folded_file", "project_id", "deleted"),
        *map(_filter_index, FILTERED),
    )

    retry_key: Mapped[str]
    fingerprint: Mapped[str]
    """Of the submission, to tell a retry from a reused key."""
    name: Mapped[str]
    """Not unique: instruments give many different samples the name "data"."""
    folded_name: Mapped[str]
    label: Mapped[str | None]
    donor: Mapped[str | None]
    flask: Mapped[str | None]
    passage: Mapped[str | None]
    medium: Mapped[str | None]
    cytometry: Mapped[str | None]
    instrument: Mapped[str | None]
    assay: Mapped[str]
    manifest: Mapped[Json] = mapped_column(deferred=True)
    manifest_sha256: Mapped[str]
    folded_file: Mapped[str]
    """The name of the manifest's `path`, which outlasts a renaming."""
    options: Mapped[Json]
    deleted: Mapped[bool] = mapped_column(default=False)
    state: Mapped[str] = mapped_column(default="pending")
    failure: Mapped[Json | None]
    job_id: Mapped[str]
    """Its latest job. News of any other is ignored."""
    result_id: Mapped[str | None]
    reprocess_key: Mapped[str | None]
    alert: Mapped[bool] = mapped_column(default=False)
    """Whether its latest result raises one."""

    result: Mapped[Result | None] = relationship(
        primaryjoin="foreign(Measurement.result_id) == Result.id", lazy="selectin", viewonly=True
    )
    results: Mapped[list[Result]] = relationship(order_by=Result.id, viewonly=True)

    @property
    def sample(self) -> dict[str, str | None]:
        return {field: getattr(self, field) for field in rest.Sample.model_fields}


class Correction(ProjectRecord):
    """One revision of an image's dots. Of two saves of one revision, the constraint lets one in."""

    __tablename__ = "correction"
    __table_args__ = (
        UniqueConstraint("measurement_id", "image", "revision"),
        Index(None, "project_id"),
    )

    measurement_id: Mapped[str] = mapped_column(ForeignKey("measurement.id"))
    image: Mapped[str]
    revision: Mapped[int]
    result_id: Mapped[str] = mapped_column(ForeignKey("result.id"))
    found: Mapped[int]
    """How many dots that result has on the image."""
    dots: Mapped[list[Any] | None] = mapped_column(deferred=True)
    """None withdraws the correction."""
    count: Mapped[int | None]
    actor: Mapped[str]


class Grade(ProjectRecord):
    """What one grader has last said of one tile."""

    __tablename__ = "grade"
    __table_args__ = (
        UniqueConstraint("measurement_id", "result_id", "tile", "grader"),
        Index(None, "project_id"),
    )

    measurement_id: Mapped[str] = mapped_column(ForeignKey("measurement.id"))
    result_id: Mapped[str] = mapped_column(ForeignKey("result.id"))
    tile: Mapped[str]
    tile_row: Mapped[int]
    tile_column: Mapped[int]
    grader: Mapped[str]
    grade: Mapped[str]


class Gram(Table):
    """The index for searching names; `search.py` explains it."""

    __tablename__ = "gram"
    __table_args__ = ({"sqlite_with_rowid": False},)

    key: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    measurement_id: Mapped[str] = mapped_column(primary_key=True)


class Training(ProjectRecord):
    """Has the same id as its job."""

    __tablename__ = "training"
    __table_args__ = (UniqueConstraint("project_id", "retry_key"), Index(None, "project_id", "id"))

    retry_key: Mapped[str]
    fingerprint: Mapped[str]
    assay: Mapped[str]
    protocol: Mapped[str]
    group_by: Mapped[str | None]
    settings: Mapped[Json]
    data_sha256: Mapped[str]
    sample_count: Mapped[int]
    started_by: Mapped[str]
    state: Mapped[str] = mapped_column(default="queued")
    share: Mapped[float] = mapped_column(default=0.0)
    step: Mapped[str] = mapped_column(default="")
    failure: Mapped[Json | None]
    model_version: Mapped[int | None]

    @property
    def name(self) -> str:
        return f"a training on {self.sample_count} samples"


class Model(ProjectRecord):
    __tablename__ = "model"
    __table_args__ = (UniqueConstraint("project_id", "version"),)

    version: Mapped[int]
    training_id: Mapped[str] = mapped_column(ForeignKey("training.id"), unique=True)
    assay: Mapped[str]
    protocol: Mapped[str]
    group_by: Mapped[str | None]
    card: Mapped[Json] = mapped_column(deferred=True)
    files: Mapped[Json]
    logs: Mapped[Json]
    data_sha256: Mapped[str]
    promoted_at: Mapped[datetime | None]
    """Of the models for one assay and protocol, the one promoted last serves."""

    @property
    def name(self) -> str:
        return f"model {self.version}"


class Experiment(ProjectRecord):
    """It stores no result, which therefore cannot be out of date."""

    __tablename__ = "experiment"
    __table_args__ = (
        UniqueConstraint("project_id", "retry_key"),
        Index(None, "project_id", "deleted", "id"),
        Index(None, "plan_key"),
    )

    retry_key: Mapped[str]
    fingerprint: Mapped[str]
    name: Mapped[str]
    assay: Mapped[str]
    kind: Mapped[rest.ExperimentKind] = mapped_column(Text)
    parts: Mapped[list[Any]]
    attempts: Mapped[Json] = mapped_column(default=dict)
    plan: Mapped[Json | None] = mapped_column(deferred=True)
    """What its kind needs to carry it out."""
    plan_key: Mapped[str | None]
    """By which a result names the plan."""
    created_by: Mapped[str]
    deleted: Mapped[bool] = mapped_column(default=False)


class Enrolment(Record):
    __tablename__ = "enrolment"
    __table_args__ = (
        UniqueConstraint("experiment_id", "measurement_id"),
        Index(None, "measurement_id"),
    )

    experiment_id: Mapped[str] = mapped_column(ForeignKey("experiment.id"))
    measurement_id: Mapped[str] = mapped_column(ForeignKey("measurement.id"))
    part: Mapped[str | None]


class Machine(ProjectRecord):
    __tablename__ = "machine"
    __table_args__ = (UniqueConstraint("project_id", "folded_name"),)

    name: Mapped[str]
    folded_name: Mapped[str]
    key_sha256: Mapped[str]
    boot: Mapped[str]
    beat: Mapped[int]
    revision: Mapped[int]
    status: Mapped[Json]
    seen_at: Mapped[datetime]
    deleted: Mapped[bool] = mapped_column(default=False)

    @property
    def silent(self) -> bool:
        overdue = now() - self.seen_at > timedelta(seconds=rest.SILENCE_S)
        return overdue or self.status["state"] == "off"


class Command(ProjectRecord):
    __tablename__ = "command"
    __table_args__ = (
        UniqueConstraint("project_id", "retry_key"),
        Index(None, "machine_id", "id"),
        Index(None, "boot", "state"),
    )

    retry_key: Mapped[str]
    fingerprint: Mapped[str]
    machine_id: Mapped[str] = mapped_column(ForeignKey("machine.id"))
    boot: Mapped[str]
    revision: Mapped[int]
    action: Mapped[str]
    question_id: Mapped[str | None]
    arguments: Mapped[Json] = mapped_column(deferred=True)
    detail: Mapped[str]
    ordered_by: Mapped[str]
    expires_at: Mapped[datetime | None]
    state: Mapped[str] = mapped_column(default="waiting")
    """Then "done" or "refused". That one has lapsed follows from its time and its boot."""
    refusal: Mapped[str | None]


class Step(Record):
    """What a machine last said of one step of an experiment's part."""

    __tablename__ = "step"
    __table_args__ = (UniqueConstraint("experiment_id", "part", "name"),)

    experiment_id: Mapped[str] = mapped_column(ForeignKey("experiment.id"))
    part: Mapped[str]
    name: Mapped[str]
    state: Mapped[rest.StepState] = mapped_column(Text)
    attempt: Mapped[int]
    note: Mapped[str | None]
    next_due_at: Mapped[datetime | None]
    machine_id: Mapped[str] = mapped_column(ForeignKey("machine.id"))
    changed_at: Mapped[datetime]

    machine: Mapped[Machine] = relationship(lazy="joined", innerjoin=True, viewonly=True)

    @property
    def machine_name(self) -> str:
        return self.machine.name
