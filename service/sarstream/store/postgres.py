"""The shared store: a PostgreSQL schema. Replicas coordinate only through advisory locks."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    TextClause,
    create_engine,
    event,
    func,
    make_url,
    select,
    text,
)

from sarstream.errors import BadInput, SarstreamError, Unavailable
from sarstream.store.database import Database, disk_full
from sarstream.store.tables import metadata

SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")
_URL = re.compile(r"[^:]+://([^:/]*(?::[^@]*)?@)?([^/?]*)(.*)", re.DOTALL)

# With these, each end notices within seconds if the other's machine fails. That frees its locks.
_CLIENT = {"keepalives_idle": 1, "keepalives_interval": 1}
_CLIENT |= {"keepalives_count": 2, "tcp_user_timeout": 3000}
_SERVER = (
    "-c tcp_keepalives_idle=1 -c tcp_keepalives_interval=1 -c tcp_keepalives_count=2 "
    "-c client_connection_check_interval=1000 "
    # A frozen replica must not block the other writers forever.
    "-c lock_timeout=30s -c idle_in_transaction_session_timeout=60s"
)

_DISK_FULL, _READ_ONLY = "53100", "25006"
_USE_UTF8 = (
    "Make one with `CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0`. "
    "`sarstream backup` copies a store to it."
)
_FIXES = {  # By SQLSTATE.
    _READ_ONLY: "It is read-only. Name the primary server, or turn off "
    "default_transaction_read_only.",
    "42501": "The role lacks a privilege. Make it the owner of the database or of a schema, or run "
    "`GRANT USAGE, CREATE ON SCHEMA name TO role`. It must own the store's tables.",
    "3F000": "The search_path names no schema that the role may use. Run "
    "`CREATE SCHEMA name AUTHORIZATION role`.",
    "22P05": f"It does not use UTF-8. {_USE_UTF8}",
}

# An advisory lock belongs to the whole database, so its key includes the store's schema.
_SCHEMA = """coalesce(
    (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('checkpoints')),
    (SELECT oid FROM pg_namespace WHERE nspname = current_schema()), 0)::int"""


def _lock(function: str, key: int) -> TextClause:
    """Also share the key without a schema. Release 0.1.0 locks that one, and so is kept out."""
    return text(f"SELECT {function}_shared({key}), {function}({key}, {_SCHEMA})")


_WRITER_LOCK = _lock("pg_advisory_xact_lock", 0x5A25_0001)
_LEARNER_LOCK = _lock("pg_try_advisory_lock", 0x5A25_0002)


def _choose_format(_: Any, cursor: Any, sql: str, values: Any, context: Any, many: bool) -> None:
    """Honour the execution option `binary`. As text, bytes are twice as long and slow to decode."""
    if context and context.execution_options.get("binary"):
        cursor.format = 1


class Postgres(Database):
    def __init__(self, url: str) -> None:
        try:
            given, arguments = _parse(url)
        except ImportError as error:
            raise BadInput(
                "PostgreSQL needs psycopg: pip install '.[postgres]' in sarstream's checkout."
            ) from error
        self.engine = create_engine(
            given, connect_args=arguments, pool_pre_ping=True, pool_timeout=10, hide_parameters=True
        )
        event.listen(self.engine, "before_cursor_execute", _choose_format)

    @contextmanager
    def learner_lock(self) -> Iterator[Connection]:
        with self.connect() as connection:
            try:
                # Waiting inside the server would hold a snapshot, which blocks vacuum.
                while not all(connection.execute(_LEARNER_LOCK).one()):
                    connection.execute(select(func.pg_advisory_unlock_all()))
                    connection.execute(select(func.pg_sleep(0.25)))
                    connection.rollback()
                connection.commit()
                yield connection
            finally:
                connection.invalidate()  # Closing the session releases the lock.

    def check_suitable(self, connection: Connection) -> None:
        if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise BadInput(
                f"The database uses the encoding {encoding}, and labels need UTF-8. {_USE_UTF8}"
            )

    def size(self, connection: Connection) -> int:
        query = "SELECT sum(pg_total_relation_size(t)) FROM unnest(CAST(:tables AS regclass[])) t"
        return int(connection.scalar(text(query), {"tables": list(metadata.tables)}))

    def purge_deleted(self) -> None:
        # This frees the rows' space for new ones, and gives back what is at the end of a file.
        tables = "files, vectors, models, checkpoints, samples, trash, tags"
        with self.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.execute(text(f"VACUUM (SKIP_LOCKED) {tables}"))

    def _begin_read(self, connection: Connection) -> None:
        connection.execution_options(isolation_level="REPEATABLE READ")

    def _begin_write(self, connection: Connection) -> None:
        connection.execute(_WRITER_LOCK)

    def _explain(self, cause: BaseException) -> SarstreamError | None:
        code = getattr(cause, "sqlstate", "")
        if code == _DISK_FULL:
            return disk_full()
        if code == _READ_ONLY:  # New connections will look for the primary.
            self.engine.dispose()
        if code not in _FIXES:
            return None
        reason = str(cause).partition("\n")[0]
        return Unavailable(f"The database refused ({reason}). {_FIXES[code]}")


def _parse(url: str) -> tuple[URL, dict[str, Any]]:
    """Return the URL without its hosts, of which libpq allows several, and the other settings."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    user, hosts, rest = _URL.findall(url)[0]
    given = make_url(f"postgresql+psycopg://{user}{rest}")
    try:
        servers = conninfo_to_dict(f"postgresql://{hosts}")
    except ProgrammingError:
        raise BadInput(
            "The database URL's hosts cannot be read. Write them as host:port,host:port."
        ) from None
    several = "," in hosts + ",".join(given.normalized_query.get("host", ()))
    defaults = {
        **_CLIENT,
        **servers,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 3),
        "target_session_attrs": os.environ.get(
            "PGTARGETSESSIONATTRS", "read-write" if several else "any"
        ),
    }
    options = _SERVER, os.environ.get("PGOPTIONS", ""), *given.normalized_query.get("options", ())
    arguments = {name: value for name, value in defaults.items() if name not in given.query}
    return given, arguments | {"options": " ".join(options), "client_encoding": "utf8"}
