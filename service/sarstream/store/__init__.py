"""The sample log and the model versions, on SQLite or PostgreSQL.

`open_database` returns a `Database`, which opens transactions. The other modules hold functions
that take the connection of such a transaction.
"""

from pathlib import Path

from sarstream.errors import BadInput
from sarstream.store import postgres, sqlite
from sarstream.store.database import Database
from sarstream.store.migrate import migrate

__all__ = ["Database", "open_database"]


def open_database(where: Path | str, *, create: bool = True) -> Database:
    """Open a data directory or a PostgreSQL URL, and bring its schema up to date."""
    database: Database
    if isinstance(where, Path):
        database = sqlite.Sqlite(where, create=create)
    elif where.startswith(postgres.SCHEMES):
        database = postgres.Postgres(where)
    else:
        raise BadInput("A database URL starts with postgresql://. For SQLite, use --data-dir.")
    try:
        migrate(database)
    except Exception:
        database.close()
        raise
    return database
