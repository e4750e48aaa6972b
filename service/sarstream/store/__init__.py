"""The sample log and the model versions, on SQLite or PostgreSQL.

`open_database` returns a `Database`, which opens transactions. The other modules hold functions
that take the connection of such a transaction.
"""

from pathlib import Path

from sarstream.errors import BadInput, NotFound
from sarstream.store import postgres, sqlite
from sarstream.store.backup import check_finished
from sarstream.store.database import Database
from sarstream.store.migrate import migrate, revision
from sarstream.store.tables import REVISION

__all__ = ["Database", "connect_to", "open_database"]


def open_database(where: Path | str, *, create: bool = True) -> Database:
    """Open a data directory or a PostgreSQL URL, and bring its schema up to date."""
    database = connect_to(where, create=create)
    try:
        with database.read() as connection:
            check_finished(connection)
            found = revision(connection)
        if found is None and not create:
            raise NotFound("The database holds no store. Name the one that the service uses.")
        if found != REVISION:
            with database.write() as connection:
                migrate(database, connection)
        if create and isinstance(database, sqlite.Sqlite):
            database.allow_shrinking()
    except Exception:
        database.close()
        raise
    return database


def connect_to(where: Path | str, *, create: bool = True) -> Database:
    """Return the database as it is, with or without a store."""
    if isinstance(where, Path):
        return sqlite.Sqlite(where, create=create)
    if where.startswith(postgres.SCHEMES):
        return postgres.Postgres(where)
    raise BadInput("A database URL starts with postgresql://. For SQLite, use --data-dir.")
