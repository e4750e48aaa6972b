"""What both kinds of database offer: transactions, and the lock that picks one learner."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection, Engine, exc

from sarstream.errors import SarstreamError, StoreFull, Unavailable


class Database(ABC):
    engine: Engine

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Yield a connection. If the database fails meanwhile, raise an error that says why."""
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError, driver.Error) as error:
            cause = getattr(error, "orig", None) or error
            if explained := self._explain(cause):
                raise explained from error
            passing = driver.OperationalError, driver.InterfaceError, exc.TimeoutError
            if not isinstance(cause, passing):
                raise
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
        """A write transaction. Only one is open at a time. It is on disk when the block ends."""
        with self.connect() as connection, self.writing(connection):
            yield connection

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[Connection]:
        """Like `write`, but on a connection that the caller already holds."""
        with connection.begin():
            self._begin_write(connection)
            yield connection

    @abstractmethod
    def learner_lock(self) -> AbstractContextManager[Connection]:
        """Wait for the learner's lock. The connection works only while the lock is held."""

    @abstractmethod
    def check_suitable(self, connection: Connection) -> None:
        """Refuse a database in which a new store would not work."""

    @abstractmethod
    def size(self, connection: Connection) -> int:
        """Return the bytes that the store takes on disk."""

    @abstractmethod
    def purge_deleted(self) -> None:
        """Remove what is left of deleted rows from the database's files, and free their space."""

    @abstractmethod
    def _begin_read(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_write(self, connection: Connection) -> None: ...

    @abstractmethod
    def _explain(self, cause: BaseException) -> SarstreamError | None:
        """Return the error for a failure that the user can do something about."""


def disk_full() -> StoreFull:
    return StoreFull("The store's disk is full, and nothing was stored. Free some space.")
