"""The embedded store: one SQLite file in the data directory."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine

from sarstream.errors import BadInput, NotFound, SarstreamError, Unavailable
from sarstream.limits import MIB
from sarstream.store.database import Database, disk_full

FILE = "sarstream.db"
_SPARE_PAGES = 32 * MIB // 4096  # So much free space may stay in the file, for the next versions.
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 5000000;
"""


class Sqlite(Database):
    def __init__(self, folder: Path, *, create: bool) -> None:
        self._file = folder / FILE
        if not create and not self._file.exists():
            raise NotFound(f"{folder} holds no store. Name the service's --data-dir.")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connect().close()
            self._opened = self._file.stat()
        except (OSError, sqlite3.DatabaseError) as error:
            raise BadInput(
                f"Cannot open {self._file}: {error}. Name another --data-dir, or restore a backup."
            ) from error
        self.engine = create_engine(
            URL.create("sqlite", database=str(self._file)),
            creator=self._reconnect,
            max_overflow=-1,
            hide_parameters=True,
        )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._file, timeout=30, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_PRAGMAS)
        return connection

    def _reconnect(self) -> sqlite3.Connection:
        self._check_in_place()  # Otherwise SQLite would make an empty file.
        return self._connect()

    def allow_shrinking(self) -> None:
        """Rewrite the file, once, in the form that can give pages back. That needs disk space."""
        with suppress(sqlite3.OperationalError), closing(self._connect()) as connection:
            if connection.execute("PRAGMA auto_vacuum").fetchone() == (0,):
                connection.executescript(
                    "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
                )

    def _check_in_place(self) -> None:
        """SQLite would go on using a file that has been removed, and all of it would be lost."""
        with suppress(OSError):
            if os.path.samestat(self._file.stat(), self._opened):
                return
        raise Unavailable(
            f"{self._file} has been removed or replaced. Put it back, or restore a backup and "
            "restart the service."
        )

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[Connection]:
        driver: Any = connection.connection.driver_connection
        with super().writing(connection):
            yield connection
            self._check_in_place()
            [free] = driver.execute("PRAGMA freelist_count").fetchone()
        if free > _SPARE_PAGES and driver.execute("PRAGMA auto_vacuum").fetchone() != (0,):
            self.purge_deleted()

    def check_suitable(self, connection: Connection) -> None:
        """Any SQLite file is."""

    @contextmanager
    def learner_lock(self) -> Iterator[Connection]:
        with FileLock(self._file.with_name("learner.lock")), self.connect() as connection:
            yield connection

    def size(self, connection: Connection) -> int:
        return sum(file.stat().st_size for file in self._file.parent.glob(f"{FILE}*"))

    def purge_deleted(self) -> None:
        # The write-ahead log still holds the old pages. Emptying it blocks writers while it waits
        # for readers, so the wait is short. If it fails, later writes overwrite the log anyway.
        with suppress(sqlite3.OperationalError), closing(self._reconnect()) as connection:
            connection.executescript(
                "PRAGMA incremental_vacuum; PRAGMA busy_timeout = 1000; "
                "PRAGMA wal_checkpoint(TRUNCATE)"
            )

    def _begin_read(self, connection: Connection) -> None:
        self._check_in_place()
        connection.exec_driver_sql("BEGIN")

    def _begin_write(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _explain(self, cause: BaseException) -> SarstreamError | None:
        code = getattr(cause, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_CORRUPT:
            return Unavailable(f"{self._file} is damaged or cut short. Restore a backup.")
        # A disk quota gives an I/O error, from a write or from growing the write-ahead log's index.
        full = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE
        return disk_full() if code in full else None
