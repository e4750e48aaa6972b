"""Create the sample log and the model versions."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

Id = BigInteger().with_variant(Integer, "sqlite")


def key(name: str) -> Column[int]:
    return Column(name, Id, primary_key=True, autoincrement=False)


def data() -> Column[bytes]:
    return Column("data", LargeBinary, nullable=False)


def upgrade() -> None:
    state = op.create_table(
        "state",
        key("id"),
        *(Column(n, Id, nullable=False) for n in ("position", "rebuilt", "learned", "failures")),
        *(Column(n, Id) for n in ("latest", "pinned")),
        *(Column(n, Text) for n in ("preset", "fingerprint", "error")),
        Column("overrides", JSON, nullable=False),
        Column("spacing", JSON),
    )
    op.execute(
        state.insert().values(id=1, position=0, rebuilt=0, learned=0, failures=0, overrides={})
    )
    op.create_table(
        "changes",
        key("position"),
        Column("sample", Id, index=True),
        Column("label", Text),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "samples",
        key("id"),
        Column("sha256", LargeBinary, nullable=False, unique=True),
        Column("label", Text, nullable=False, index=True),
        *(Column(n, Text) for n in ("name", "source", "scale", "predicted")),
        Column("spacing", JSON),
        Column("arrived", Double, nullable=False),
    )
    op.create_table("files", key("sample"), data())
    op.create_table(
        "classes",
        Column("key", Text, primary_key=True),
        Column("label", Text, nullable=False),
        Column("samples", Id, nullable=False),
    )
    op.create_table(
        "vectors",
        key("sample"),
        Column("fingerprint", Text, nullable=False),
        Column("views", Integer, nullable=False),
        data(),
    )
    op.create_table(
        "versions",
        key("version"),
        Column("position", Id, nullable=False),
        Column("created", Double, nullable=False),
        Column("figures", JSON, nullable=False),
    )
    op.create_table("models", key("version"), data())
    op.create_table("checkpoints", Column("fingerprint", Text, primary_key=True), data())
