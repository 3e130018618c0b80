"""Projects, tokens, samples, measurements and results."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "1"
down_revision = None


def _table(name: str, *items: SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        *items,
    )


def _reference(table: str, target: str, *, nullable: bool = False) -> sa.Column[str]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{target}_id")
    return sa.Column(f"{target}_id", sa.Text, key, nullable=nullable)


def upgrade() -> None:
    _table(
        "project",
        sa.Column("name", sa.Text, nullable=False),
        sa.UniqueConstraint("name", name="uq_project_name"),
    )
    _table(
        "token",
        sa.Column("sha256", sa.Text, nullable=False),
        _reference("token", "project", nullable=True),
        sa.UniqueConstraint("sha256", name="uq_token_sha256"),
    )
    _table(
        "sample",
        _reference("sample", "project"),
        sa.Column("name", sa.Text, nullable=False),
    )
    _table(
        "measurement",
        _reference("measurement", "project"),
        _reference("measurement", "sample"),
        sa.Column("retry_key", sa.Text, nullable=False),
        sa.Column("assay", sa.Text, nullable=False),
        sa.Column("manifest", sa.JSON, nullable=False),
        sa.Column("manifest_sha256", sa.Text, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("failure", sa.JSON),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("published_at", sa.DateTime(timezone=True)),
        sa.Column("publications", sa.Integer, nullable=False),
        sa.UniqueConstraint("project_id", "retry_key", name="uq_measurement_project_id_retry_key"),
        sa.Index("ix_measurement_project_id_id", "project_id", "id"),
        sa.Index("ix_measurement_state_assay_published_at", "state", "assay", "published_at"),
    )
    _table(
        "result",
        _reference("result", "measurement"),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("manifest_sha256", sa.Text, nullable=False),
        sa.Column("parameters", sa.JSON, nullable=False),
        sa.Column("code_version", sa.Text, nullable=False),
        sa.Column("result_values", sa.JSON, nullable=False),
        sa.Column("arrays_sha256", sa.Text, nullable=False),
        sa.UniqueConstraint("measurement_id", "attempt", name="uq_result_measurement_id_attempt"),
    )
