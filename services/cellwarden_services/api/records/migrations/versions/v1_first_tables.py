"""The first format of the records."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "1"
down_revision = None


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


def _records(name: str, *items: SchemaItem) -> None:
    op.create_table(
        name,
        _text("id"),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        *items,
    )


def _make_audit_append_only() -> None:
    refusal = "'the audit trail is append-only'"
    if op.get_context().dialect.name == "sqlite":
        for name, change in (
            ("update", "UPDATE ON audit"),
            ("delete", "DELETE ON audit"),
            ("replace", "INSERT ON audit WHEN NEW.id IN (SELECT id FROM audit)"),
        ):
            op.execute(
                f"CREATE TRIGGER audit_no_{name} BEFORE {change} "
                f"BEGIN SELECT RAISE(ABORT, {refusal}); END"
            )
    else:
        op.execute(
            "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION {refusal}; END $$"
        )
        op.execute(
            "CREATE TRIGGER audit_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
            "EXECUTE FUNCTION refuse_audit_change()"
        )


def _belongs(table: str, parent: str) -> tuple[SchemaItem, SchemaItem]:
    column = f"{parent}_id"
    key = sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=f"fk_{table}_{column}")
    return _text(column), key


def _unique(table: str, *columns: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(*columns, name=f"uq_{table}_{'_'.join(columns)}")


def _index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def _make_grades() -> None:
    _records(
        "grade",
        *_belongs("grade", "project"),
        *_belongs("grade", "measurement"),
        *_belongs("grade", "result"),
        *map(_text, ("tile", "grader", "grade")),
        sa.Column("tile_row", sa.Integer, nullable=False),
        sa.Column("tile_column", sa.Integer, nullable=False),
        _unique("grade", "measurement_id", "result_id", "tile", "grader"),
    )
    _index("grade", "project_id")


def _make_experiments() -> None:
    _records(
        "experiment",
        *_belongs("experiment", "project"),
        *map(_text, ("retry_key", "fingerprint", "name", "assay", "kind", "created_by")),
        sa.Column("parts", sa.JSON, nullable=False),
        sa.Column("attempts", sa.JSON, nullable=False),
        sa.Column("plan", sa.JSON),
        sa.Column("plan_key", sa.Text),
        sa.Column("deleted", sa.Boolean, nullable=False),
        _unique("experiment", "project_id", "retry_key"),
    )
    _index("experiment", "project_id", "deleted", "id")
    _index("experiment", "plan_key")
    _records(
        "enrolment",
        *_belongs("enrolment", "experiment"),
        *_belongs("enrolment", "measurement"),
        sa.Column("part", sa.Text),
        _unique("enrolment", "experiment_id", "measurement_id"),
    )
    _index("enrolment", "measurement_id")


def _make_machines() -> None:
    _records(
        "machine",
        *_belongs("machine", "project"),
        *map(_text, ("name", "folded_name", "key_sha256", "boot")),
        sa.Column("beat", sa.Integer, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("status", sa.JSON, nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("deleted", sa.Boolean, nullable=False),
        _unique("machine", "project_id", "folded_name"),
    )
    _records(
        "command",
        *_belongs("command", "project"),
        *_belongs("command", "machine"),
        *map(
            _text, ("retry_key", "fingerprint", "boot", "action", "detail", "ordered_by", "state")
        ),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("question_id", sa.Text),
        sa.Column("arguments", sa.JSON, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("refusal", sa.Text),
        _unique("command", "project_id", "retry_key"),
    )
    _index("command", "machine_id", "id")
    _index("command", "boot", "state")
    _records(
        "step",
        *_belongs("step", "experiment"),
        *_belongs("step", "machine"),
        *map(_text, ("part", "name", "state")),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("next_due_at", sa.DateTime(timezone=True)),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        _unique("step", "experiment_id", "part", "name"),
    )


def upgrade() -> None:
    _records(
        "account",
        _text("name"),
        _text("folded_name"),
        _text("password_hash"),
        sa.Column("owner", sa.Boolean, nullable=False),
        sa.UniqueConstraint("folded_name", name="uq_account_folded_name"),
    )
    op.create_table(
        "gram",
        sa.Column("key", sa.BigInteger, nullable=False),
        _text("measurement_id"),
        sa.PrimaryKeyConstraint("key", "measurement_id", name="pk_gram"),
        sqlite_with_rowid=False,
    )
    _records("guess", _text("folded_name"), _text("address"))
    op.create_index("ix_guess_address", "guess", ["address"])
    op.create_index("ix_guess_folded_name", "guess", ["folded_name"])
    _records("project", _text("name"), sa.UniqueConstraint("name", name="uq_project_name"))
    _records(
        "audit",
        sa.Column("project_id", sa.Text),
        _text("actor"),
        _text("action"),
        _text("subject"),
        _text("subject_id"),
        _text("detail"),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_audit_project_id"),
    )
    op.create_index("ix_audit_project_id_id", "audit", ["project_id", "id"])
    op.create_index("ix_audit_subject_id_id", "audit", ["subject_id", "id"])
    _records(
        "job",
        _text("project_id"),
        _text("service"),
        sa.Column("event", sa.Text),
        _text("state"),
        sa.Column("published_at", sa.DateTime(timezone=True)),
        sa.Column("alive_until", sa.DateTime(timezone=True)),
        sa.Column("publications", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_job_project_id"),
    )
    op.create_index(
        "ix_job_state_service_published_at_id", "job", ["state", "service", "published_at", "id"]
    )
    _records(
        "login",
        _text("sha256"),
        _text("user_id"),
        sa.ForeignKeyConstraint(["user_id"], ["account.id"], name="fk_login_user_id"),
        sa.UniqueConstraint("sha256", name="uq_login_sha256"),
    )
    _records(
        "measurement",
        _text("project_id"),
        _text("retry_key"),
        _text("fingerprint"),
        _text("name"),
        _text("folded_name"),
        sa.Column("label", sa.Text),
        sa.Column("donor", sa.Text),
        sa.Column("flask", sa.Text),
        sa.Column("passage", sa.Text),
        sa.Column("medium", sa.Text),
        sa.Column("cytometry", sa.Text),
        sa.Column("instrument", sa.Text),
        _text("assay"),
        sa.Column("manifest", sa.JSON, nullable=False),
        _text("manifest_sha256"),
        _text("folded_file"),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("deleted", sa.Boolean, nullable=False),
        _text("state"),
        sa.Column("failure", sa.JSON),
        _text("job_id"),
        sa.Column("result_id", sa.Text),
        sa.Column("reprocess_key", sa.Text),
        sa.Column("alert", sa.Boolean, nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_measurement_project_id"),
        sa.UniqueConstraint("project_id", "retry_key", name="uq_measurement_project_id_retry_key"),
    )
    shown, filtered = ["project_id", "deleted"], ["label", "instrument", "state", "assay"]
    by_file = (["manifest_sha256", *shown], ["folded_file", *shown])
    for columns in (
        [*shown, "id"],
        [*shown, "folded_name", "id"],
        [*shown, "alert", "id"],
        *by_file,
    ):
        op.create_index(f"ix_measurement_{'_'.join(columns)}", "measurement", columns)
    for column in filtered:
        others = [other for other in [*filtered, "folded_name"] if other != column]
        columns = [*shown, column, "id", *others]
        op.create_index(f"ix_measurement_by_{column}", "measurement", columns)
    _records(
        "member",
        _text("project_id"),
        _text("user_id"),
        _text("role"),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_member_project_id"),
        sa.ForeignKeyConstraint(["user_id"], ["account.id"], name="fk_member_user_id"),
        sa.UniqueConstraint("user_id", "project_id", name="uq_member_user_id_project_id"),
    )
    _records(
        "token",
        _text("sha256"),
        _text("name"),
        sa.Column("project_id", sa.Text),
        _text("role"),
        _text("created_by"),
        sa.Column("revoked_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_token_project_id"),
        sa.UniqueConstraint("sha256", name="uq_token_sha256"),
    )
    _records(
        "training",
        _text("project_id"),
        _text("retry_key"),
        _text("fingerprint"),
        _text("assay"),
        _text("protocol"),
        sa.Column("group_by", sa.Text),
        sa.Column("settings", sa.JSON, nullable=False),
        _text("data_sha256"),
        sa.Column("sample_count", sa.Integer, nullable=False),
        _text("started_by"),
        _text("state"),
        sa.Column("share", sa.Double, nullable=False),
        _text("step"),
        sa.Column("failure", sa.JSON),
        sa.Column("model_version", sa.Integer),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_training_project_id"),
        sa.UniqueConstraint("project_id", "retry_key", name="uq_training_project_id_retry_key"),
    )
    op.create_index("ix_training_project_id_id", "training", ["project_id", "id"])
    _records(
        "model",
        _text("project_id"),
        sa.Column("version", sa.Integer, nullable=False),
        _text("training_id"),
        _text("assay"),
        _text("protocol"),
        sa.Column("group_by", sa.Text),
        sa.Column("card", sa.JSON, nullable=False),
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("logs", sa.JSON, nullable=False),
        _text("data_sha256"),
        sa.Column("promoted_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_model_project_id"),
        sa.ForeignKeyConstraint(["training_id"], ["training.id"], name="fk_model_training_id"),
        sa.UniqueConstraint("project_id", "version", name="uq_model_project_id_version"),
        sa.UniqueConstraint("training_id", name="uq_model_training_id"),
    )
    _records(
        "result",
        _text("measurement_id"),
        _text("manifest_sha256"),
        sa.Column("parameters", sa.JSON, nullable=False),
        _text("code_version"),
        _text("protocol"),
        sa.Column("result_values", sa.JSON, nullable=False),
        _text("arrays_sha256"),
        sa.Column("model_version", sa.Integer),
        sa.Column("verdict", sa.JSON),
        sa.Column("no_verdict", sa.Text),
        sa.ForeignKeyConstraint(
            ["measurement_id"], ["measurement.id"], name="fk_result_measurement_id"
        ),
    )
    op.create_index("ix_result_measurement_id_id", "result", ["measurement_id", "id"])
    _records(
        "correction",
        _text("project_id"),
        _text("measurement_id"),
        _text("image"),
        sa.Column("revision", sa.Integer, nullable=False),
        _text("result_id"),
        sa.Column("found", sa.Integer, nullable=False),
        sa.Column("dots", sa.JSON),
        sa.Column("count", sa.Integer),
        _text("actor"),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_correction_project_id"),
        sa.ForeignKeyConstraint(
            ["measurement_id"], ["measurement.id"], name="fk_correction_measurement_id"
        ),
        sa.ForeignKeyConstraint(["result_id"], ["result.id"], name="fk_correction_result_id"),
        sa.UniqueConstraint(
            "measurement_id",
            "image",
            "revision",
            name="uq_correction_measurement_id_image_revision",
        ),
    )
    op.create_index("ix_correction_project_id", "correction", ["project_id"])
    _make_grades()
    _make_experiments()
    _make_machines()
    _make_audit_append_only()
