"""The embedded store: one SQLite file in the data directory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine

from sarstream.errors import BadInput, NotFound
from sarstream.store.database import Database

FILE = "sarstream.db"
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = 4000;
    PRAGMA journal_size_limit = 33554432;
"""


class Sqlite(Database):
    def __init__(self, folder: Path, *, create: bool) -> None:
        self._file = folder / FILE
        if not create and not self._file.exists():
            raise NotFound(f"{folder} holds no store. Name the service's --data-dir.")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connect().close()
        except (OSError, sqlite3.DatabaseError) as error:
            raise BadInput(
                f"Cannot open {self._file}: {error}. Name another --data-dir, or restore a backup."
            ) from error
        self.engine = create_engine(
            URL.create("sqlite", database=str(self._file)),
            creator=self._connect,
            max_overflow=-1,
            hide_parameters=True,
        )

    def _connect(self, timeout: float = 30) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._file, timeout=timeout, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_PRAGMAS)
        return connection

    @contextmanager
    def learner_lock(self) -> Iterator[Connection]:
        with FileLock(self._file.with_name("learner.lock")), self.connect() as connection:
            yield connection

    def size(self, connection: Connection) -> int:
        return sum(file.stat().st_size for file in self._file.parent.glob(f"{FILE}*"))

    def purge_deleted(self) -> None:
        # The write-ahead log still holds the old pages. Emptying it blocks writers while it waits
        # for readers, so the wait is short. If it fails, later writes overwrite the log anyway.
        with closing(self._connect(timeout=1)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _begin_read(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def _begin_write(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _is_full(self, cause: BaseException) -> bool:
        # A disk quota gives an I/O error, from a write or from growing the write-ahead log's index.
        return getattr(cause, "sqlite_errorcode", None) in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR_WRITE,
            sqlite3.SQLITE_IOERR_SHMSIZE,
        )
