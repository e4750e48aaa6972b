"""Transactions and migrations, and the choice between the two kinds of database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, exc, inspect, text

from sarstream.errors import BadInput, Conflict, StoreFull, Unavailable
from sarstream.store.tables import REVISION


class Database(ABC):
    engine: Engine

    @staticmethod
    def open(where: Path | str, *, create: bool = True) -> "Database":
        """Open a data directory or a PostgreSQL URL, and bring its schema up to date."""
        from sarstream.store import postgres, sqlite

        database: Database
        if isinstance(where, Path):
            database = sqlite.Sqlite(where, create=create)
        elif where.startswith(postgres.SCHEMES):
            database = postgres.Postgres(where)
        else:
            raise BadInput("A database URL starts with postgresql://. For SQLite, use --data-dir.")
        try:
            database._migrate()
        except Exception:
            database.close()
            raise
        return database

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Lend a connection, and name the cause when the database fails under it."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", None) or error
            if self._is_full(cause):
                raise StoreFull(
                    "The store's disk is full, and nothing was stored. Free some space."
                ) from error
            reason = str(cause).partition("\n")[0]
            raise Unavailable(f"The database is unavailable ({reason}). Try again.") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one snapshot and blocks no writer."""
        with self.connect() as connection:
            self._begin_read(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only write transaction that is open anywhere. It is durable once the block ends."""
        with self.connect() as connection, self.writing(connection):
            yield connection

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[Connection]:
        """`write`, on a connection that the caller holds."""
        with connection.begin():
            self._begin_write(connection)
            yield connection

    @abstractmethod
    def lease(self) -> AbstractContextManager[Connection]:
        """Wait to be the one learner. The connection works only while the lock is held."""

    @abstractmethod
    def size(self, connection: Connection) -> int:
        """The bytes that the store takes on disk."""

    @abstractmethod
    def scrub(self) -> None:
        """Clear deleted rows out of the database's files."""

    @abstractmethod
    def _begin_read(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_write(self, connection: Connection) -> None: ...

    @abstractmethod
    def _is_full(self, cause: BaseException) -> bool: ...

    def _migrate(self) -> None:
        with self.read() as connection:
            if _revision(connection) == REVISION:
                return
        from alembic import command, config, script

        alembic = config.Config()
        alembic.set_main_option("script_location", "sarstream.store:migrations")
        known = {s.revision for s in script.ScriptDirectory.from_config(alembic).walk_revisions()}
        with self.write() as connection:
            if (found := _revision(connection)) not in {None, *known}:
                raise Conflict(
                    f"This store was written by a newer release of sarstream (schema {found}), "
                    "and was left untouched. Upgrade sarstream."
                )
            alembic.attributes["connection"] = connection
            command.upgrade(alembic, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
