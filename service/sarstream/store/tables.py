"""The schema. A change here needs a migration, and a new `REVISION`."""

from sqlalchemy import JSON, BigInteger, Column, Double, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0001"

metadata = MetaData()
_Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite's row id must be spelled INTEGER.
_Json = JSON(none_as_null=True)


def _key(name: str) -> Column[int]:
    return Column(name, _Id, primary_key=True, autoincrement=False)


# One row, whose fields `state.State` explains. Writers take turns, so positions are
# handed out in commit order, without gaps.
state = Table(
    "state",
    metadata,
    _key("id"),
    Column("position", _Id, nullable=False),
    Column("preset", Text),
    Column("overrides", _Json, nullable=False),
    Column("rebuilt", _Id, nullable=False),
    Column("spacing", _Json),
    Column("learned", _Id, nullable=False),
    Column("fingerprint", Text),
    Column("latest", _Id),
    Column("pinned", _Id),
    Column("error", Text),
    Column("failures", _Id, nullable=False),
)

# An add or a relabel has a sample and a label, a delete only a sample, and a rebuild neither.
changes = Table(
    "changes",
    metadata,
    _key("position"),
    Column("sample", _Id, index=True),
    Column("label", Text),
    Column("at", Double, nullable=False),
)

# A sample's id is the position of the change that added it, so no id is ever reused.
samples = Table(
    "samples",
    metadata,
    _key("id"),
    Column("sha256", LargeBinary, nullable=False, unique=True),
    Column("label", Text, nullable=False, index=True),
    Column("name", Text),
    Column("source", Text),
    Column("scale", Text),
    Column("spacing", _Json),
    Column("arrived", Double, nullable=False),
    Column("predicted", Text),  # The label that it got before it was learned.
)

files = Table("files", metadata, _key("sample"), Column("data", LargeBinary, nullable=False))

classes = Table(
    "classes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("label", Text, nullable=False),
    Column("samples", _Id, nullable=False),
)

vectors = Table(
    "vectors",
    metadata,
    _key("sample"),
    Column("fingerprint", Text, nullable=False),
    Column("views", Integer, nullable=False),  # The number of vectors in `data`.
    Column("data", LargeBinary, nullable=False),
)

# Pruning removes a version's model, and keeps its figures.
versions = Table(
    "versions",
    metadata,
    _key("version"),
    Column("position", _Id, nullable=False),
    Column("created", Double, nullable=False),
    Column("figures", _Json, nullable=False),
)

models = Table("models", metadata, _key("version"), Column("data", LargeBinary, nullable=False))

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
