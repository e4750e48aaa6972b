"""Add operations, the trash, roles, metadata, the pool, and what decides which version serves."""

import hashlib
import json
from itertools import groupby
from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
    text,
)

from sarstream.store.migrations.readings import keep_readings

revision = "0002"
down_revision = "0001"

Id = BigInteger().with_variant(Integer, "sqlite")


def key(name: str) -> Column[int]:
    return Column(name, Id, primary_key=True, autoincrement=False)


def texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text) for name in names]


def counter(name: str) -> Column[int]:
    return Column(name, Id, nullable=False, server_default="0")


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def add_columns(table: str, *columns: Column[Any]) -> None:
    for column in columns:
        op.add_column(table, column)


def upgrade() -> None:
    connection = op.get_bind()
    add_columns("state", counter("operation"), *texts("sent_scale", "held_back"))
    add_columns("state", Column("best", Id), Column("fallback", Id))
    add_columns("classes", counter("checks"))
    op.create_table(
        "renames",
        Column("old", Text, primary_key=True),
        Column("new", Text, nullable=False),
        Column("merged", Boolean, nullable=False),
    )
    op.create_table("duplicates", key("sample"), key("of"))
    upgrade_samples(connection)
    upgrade_pool()
    upgrade_versions()
    upgrade_log(connection)
    keep_readings(connection)
    # The learner computes these again from the samples' files.
    op.execute("DELETE FROM checkpoints")
    op.execute("DELETE FROM vectors")
    op.drop_column("vectors", "views")


def upgrade_samples(connection: Connection) -> None:
    with op.batch_alter_table("samples") as samples:
        samples.alter_column("label", nullable=True)
    role = Column("role", Text, nullable=False, server_default="train")
    add_columns("samples", role, Column("meta", JSON), *texts("band", "read_as", "scored"))
    op.execute("UPDATE samples SET scored = 'new' WHERE predicted IS NOT NULL")
    op.create_table(
        "trash",
        key("id"),
        Column("sha256", LargeBinary, nullable=False),
        Column("role", Text, nullable=False),
        *texts("label", "name", "source", "scale", "band", "read_as", "predicted", "scored"),
        Column("meta", JSON),
        Column("spacing", JSON),
        Column("arrived", Double, nullable=False),
        Column("deleted", Double, nullable=False, index=True),
    )
    tags = op.create_table(
        "tags",
        Column("digest", LargeBinary, primary_key=True),
        key("sample"),
        sqlite_with_rowid=False,
    )
    named = connection.execute(text("SELECT id, name FROM samples WHERE name IS NOT NULL"))
    rows = [
        {"sample": id, "digest": hashlib.sha256(json.dumps(["name", name]).encode()).digest()[:16]}
        for id, name in named
    ]
    op.bulk_insert(tags, rows)


def upgrade_pool() -> None:
    add_columns("state", *map(counter, ("pooled", "inferred", "ranked", "offered")))
    add_columns("state", Column("max_pool", Id, nullable=False, server_default="100000"))
    for table in ("samples", "trash"):
        add_columns(table, Column("kept", Boolean))
    op.create_table(
        "suggestions",
        key("rank"),
        Column("sample", Id, nullable=False),
        Column("label", Text),
        Column("neighbours", JSON, nullable=False),
    )
    op.create_table("offers", key("sample"), Column("until", Double))


def upgrade_versions() -> None:
    add_columns("versions", Column("score", JSON), flag("held_back"), flag("outdated"))
    op.create_index("ix_versions_position", "versions", ["position"])
    op.create_table(
        "periods",
        key("version"),
        Column("since", Double, primary_key=True),
        Column("until", Double),
    )
    op.execute(
        "INSERT INTO periods SELECT version, created, "
        "(SELECT created FROM versions AS later WHERE later.version = versions.version + 1) "
        "FROM versions WHERE version IN (SELECT version FROM models)"
    )


def upgrade_log(connection: Connection) -> None:
    add_columns("changes", *texts("role"))
    op.execute("UPDATE changes SET role = 'train' WHERE label IS NOT NULL")
    operations = op.create_table(
        "operations",
        key("id"),
        Column("kind", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("key", Text),
        *(Column(name, Id, nullable=False) for name in ("count", "start")),
        *(Column(name, JSON, nullable=False) for name in ("conditions", "details")),
        Column("position", Id, nullable=False, index=True),
    )
    group_changes(connection, operations)


def group_changes(connection: Connection, operations: Table) -> None:
    """Make one operation of the changes of each transaction, which share their time."""
    log = connection.execute(text("SELECT * FROM changes ORDER BY position")).all()
    outdate = text("UPDATE versions SET outdated = true WHERE position >= :a AND position < :b")
    rows: list[dict[str, Any]] = []
    for (at, kind), group in groupby(log, lambda change: (change.at, kind_of(change))):
        first, *rest = group
        start, position = first.position - 1, first.position + len(rest)
        details = {"relabel": {"label": first.label}, "delete": {"erase": True}}.get(kind, {})
        count = 0 if kind == "rebuild" else position - start
        row = {"kind": kind, "at": at, "count": count, "conditions": {}, "details": details}
        rows.append(row | {"id": len(rows) + 1, "start": start, "position": position})
        if kind in ("relabel", "delete"):
            connection.execute(outdate, {"a": first.sample, "b": position})
    op.bulk_insert(operations, rows)
    connection.execute(text("UPDATE state SET operation = :last"), {"last": len(rows)})


def kind_of(change: Any) -> str:
    if change.sample is None:
        return "rebuild"
    if change.label is None:
        return "delete"
    return "add" if change.sample == change.position else "relabel"
