"""The shared store: a PostgreSQL database. Replicas coordinate only through its advisory locks."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, create_engine, func, make_url, select, text

from sarstream.errors import BadInput
from sarstream.store.database import Database

SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")
_WRITER_LOCK, _LEARNER_LOCK = 0x5A25_0001, 0x5A25_0002
_DISK_FULL = "53100"

# With these, each end notices within seconds if the other's machine fails. That frees its locks.
_CLIENT = {"connect_timeout": 3, "keepalives_idle": 1, "keepalives_interval": 1}
_CLIENT |= {"keepalives_count": 2, "tcp_user_timeout": 3000}
_SERVER = (
    "-c tcp_keepalives_idle=1 -c tcp_keepalives_interval=1 -c tcp_keepalives_count=2 "
    "-c client_connection_check_interval=1000 "
    # A frozen replica must not block the other writers forever.
    "-c lock_timeout=30s -c idle_in_transaction_session_timeout=60s"
)


class Postgres(Database):
    def __init__(self, url: str) -> None:
        given = make_url(url).set(drivername="postgresql+psycopg")
        options = " ".join([_SERVER, *given.normalized_query.get("options", ())])
        try:
            self.engine = create_engine(
                given,
                connect_args={k: v for k, v in _CLIENT.items() if k not in given.query}
                | {"options": options},
                pool_pre_ping=True,
                pool_timeout=10,
                hide_parameters=True,
            )
        except ImportError as error:
            raise BadInput(
                "PostgreSQL needs psycopg: pip install '.[postgres]' in sarstream's checkout."
            ) from error

    @contextmanager
    def learner_lock(self) -> Iterator[Connection]:
        with self.connect() as connection:
            try:
                # Waiting inside the server would hold a snapshot, which blocks vacuum.
                while not connection.scalar(select(func.pg_try_advisory_lock(_LEARNER_LOCK))):
                    connection.execute(select(func.pg_sleep(0.25)))
                    connection.rollback()
                connection.commit()
                yield connection
            finally:
                connection.invalidate()  # Closing the session releases the lock.

    def size(self, connection: Connection) -> int:
        return int(connection.scalar(text("SELECT pg_database_size(current_database())")))

    def purge_deleted(self) -> None:
        """Do nothing: autovacuum removes them."""

    def _begin_read(self, connection: Connection) -> None:
        connection.execution_options(isolation_level="REPEATABLE READ")

    def _begin_write(self, connection: Connection) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(_WRITER_LOCK)))

    def _is_full(self, cause: BaseException) -> bool:
        return getattr(cause, "sqlstate", None) == _DISK_FULL
