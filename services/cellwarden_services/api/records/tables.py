"""The tables. A change here needs a migration, and the last migration is the format's version."""

import secrets
import time
from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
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

from cellwarden.platform.events import Json


def now() -> datetime:
    return datetime.now(UTC)


def _new_id() -> str:
    """Ids sort by age, which lets a listing page through them."""
    return f"{time.time_ns():016x}{secrets.token_hex(8)}"


class _UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets the time zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Record(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Text, datetime: _UtcDateTime, Json: JSON}  # noqa: RUF012

    id: Mapped[str] = mapped_column(primary_key=True, default=_new_id)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Project(Record):
    __tablename__ = "project"

    name: Mapped[str] = mapped_column(unique=True)


class Token(Record):
    __tablename__ = "token"

    sha256: Mapped[str] = mapped_column(unique=True)
    project_id: Mapped[str | None] = mapped_column(ForeignKey("project.id"))
    """None for an owner, who may enter every project."""


class Sample(Record):
    __tablename__ = "sample"

    project_id: Mapped[str] = mapped_column(ForeignKey("project.id"))
    name: Mapped[str]
    """Not unique: instruments give many different samples the name "data"."""


class Result(Record):
    __tablename__ = "result"
    __table_args__ = (UniqueConstraint("measurement_id", "attempt"),)

    measurement_id: Mapped[str] = mapped_column(ForeignKey("measurement.id"))
    attempt: Mapped[int]
    manifest_sha256: Mapped[str]
    parameters: Mapped[Json]
    code_version: Mapped[str]
    values: Mapped[Json] = mapped_column("result_values")
    arrays_sha256: Mapped[str]


class Measurement(Record):
    __tablename__ = "measurement"
    __table_args__ = (
        UniqueConstraint("project_id", "retry_key"),
        Index(None, "project_id", "id"),
        Index(None, "state", "assay", "published_at"),
    )

    project_id: Mapped[str] = mapped_column(ForeignKey("project.id"))
    sample_id: Mapped[str] = mapped_column(ForeignKey("sample.id"))
    retry_key: Mapped[str]
    assay: Mapped[str]
    manifest: Mapped[Json]
    manifest_sha256: Mapped[str]
    options: Mapped[Json]
    state: Mapped[str] = mapped_column(default="pending")
    failure: Mapped[Json | None] = mapped_column(JSON(none_as_null=True))
    attempt: Mapped[int] = mapped_column(default=1)
    published_at: Mapped[datetime | None]
    """When the broker last confirmed it; None while it waits to be published."""
    publications: Mapped[int] = mapped_column(default=0)
    """How often this attempt was published."""

    sample: Mapped[Sample] = relationship(lazy="joined", innerjoin=True)
    results: Mapped[list[Result]] = relationship(lazy="selectin", order_by=Result.id)
