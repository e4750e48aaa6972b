"""The schema. A change here needs a migration, and a new `REVISION`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0002"

T = TypeVar("T")
metadata = MetaData()
_Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite's row id must be spelled INTEGER.
_Json = JSON(none_as_null=True)


def chunks(values: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Yield lists that fit in one IN (...). Both databases limit the number of parameters."""
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk


def among(column: ColumnElement[int], ids: Sequence[int]) -> ColumnElement[bool]:
    """Return the condition IN (ids). A run of consecutive ids needs only two parameters."""
    if ids and list(ids) == list(range(ids[0], ids[0] + len(ids))):
        return column.between(ids[0], ids[-1])
    return column.in_(ids)


def _key(name: str) -> Column[int]:
    return Column(name, _Id, primary_key=True, autoincrement=False)


# One row, whose fields `state.State` explains. Writers take turns, so positions are
# handed out in commit order, without gaps.
state = Table(
    "state",
    metadata,
    _key("id"),
    Column("position", _Id, nullable=False),
    Column("operation", _Id, nullable=False),
    Column("preset", Text),
    Column("overrides", _Json, nullable=False),
    Column("rebuilt", _Id, nullable=False),
    Column("spacing", _Json),
    Column("sent_scale", Text),
    Column("pooled", _Id, nullable=False),
    Column("max_pool", _Id, nullable=False),
    Column("inferred", _Id, nullable=False),
    Column("ranked", _Id, nullable=False),
    Column("offered", _Id, nullable=False),
    Column("learned", _Id, nullable=False),
    Column("fingerprint", Text),
    Column("latest", _Id),
    Column("pinned", _Id),
    Column("best", _Id),
    Column("fallback", _Id),
    Column("held_back", Text),
    Column("error", Text),
    Column("failures", _Id, nullable=False),
)

# What one request did. Its changes are those after `start`, up to `position`.
operations = Table(
    "operations",
    metadata,
    _key("id"),
    Column("kind", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("key", Text),
    Column("count", _Id, nullable=False),
    Column("conditions", _Json, nullable=False),
    Column("details", _Json, nullable=False),
    Column("start", _Id, nullable=False),
    Column("position", _Id, nullable=False, index=True),
)

# The label and the role that a sample has from here on. A delete has no role, and a rebuild has
# no sample.
changes = Table(
    "changes",
    metadata,
    _key("position"),
    Column("sample", _Id, index=True),
    Column("label", Text),
    Column("role", Text),
    Column("at", Double, nullable=False),
)


def _sample_columns(*, stored: bool) -> list[Column[Any]]:
    return [
        _key("id"),  # The position of the change that added it, so no id is ever reused.
        Column("sha256", LargeBinary, nullable=False, unique=stored),
        Column("label", Text, index=stored),
        Column("role", Text, nullable=False),
        Column("name", Text),
        Column("source", Text),
        Column("scale", Text),
        Column("band", Text),
        Column("meta", _Json),
        Column("read_as", Text),  # The scale that the sender or the file's tags stated.
        Column("spacing", _Json),
        Column("arrived", Double, nullable=False),
        Column("predicted", Text),  # The label that it got before it was learned.
        Column("kept", Boolean),  # Whether /classify put it in the pool.
        Column("scored", Text),  # See `accuracy.Scored`.
    ]


samples = Table("samples", metadata, *_sample_columns(stored=True))

# Deleted samples. Their files stay in `files` until they are erased.
trash = Table(
    "trash",
    metadata,
    *_sample_columns(stored=False),
    Column("deleted", Double, nullable=False, index=True),
)

files = Table("files", metadata, _key("sample"), Column("data", LargeBinary, nullable=False))

# The index of names and metadata. It holds digests, since PostgreSQL cannot index long text.
tags = Table(
    "tags",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    _key("sample"),
    sqlite_with_rowid=False,
)

classes = Table(
    "classes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("label", Text, nullable=False),
    Column("samples", _Id, nullable=False),
    Column("checks", _Id, nullable=False),
)

renames = Table(
    "renames",
    metadata,
    Column("old", Text, primary_key=True),
    Column("new", Text, nullable=False),
    Column("merged", Boolean, nullable=False),
)

vectors = Table(
    "vectors",
    metadata,
    _key("sample"),
    Column("fingerprint", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Samples that are duplicates of check samples.
duplicates = Table("duplicates", metadata, _key("sample"), _key("of"))

# The pool samples that are most worth labelling, in order.
suggestions = Table(
    "suggestions",
    metadata,
    _key("rank"),
    Column("sample", _Id, nullable=False),
    Column("label", Text),
    Column("neighbours", _Json, nullable=False),
)

# Pool samples that were handed to an analyst until a time, or that were skipped, with no time.
offers = Table("offers", metadata, _key("sample"), Column("until", Double))

# Pruning removes a version's model, and keeps its figures.
versions = Table(
    "versions",
    metadata,
    _key("version"),
    Column("position", _Id, nullable=False, index=True),
    Column("created", Double, nullable=False),
    Column("figures", _Json, nullable=False),
    Column("score", _Json),  # On the check set.
    Column("held_back", Boolean, nullable=False),
    Column("outdated", Boolean, nullable=False),
)

models = Table("models", metadata, _key("version"), Column("data", LargeBinary, nullable=False))

# When the kept versions were serving. The period that has not ended has no `until`.
periods = Table(
    "periods",
    metadata,
    _key("version"),
    Column("since", Double, primary_key=True),
    Column("until", Double),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
