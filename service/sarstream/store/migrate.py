"""Bring a store's schema up to date, with the Alembic scripts in `migrations/`."""

from sqlalchemy import Connection, inspect, text

from sarstream.errors import Conflict
from sarstream.store.database import Database
from sarstream.store.tables import REVISION, metadata

_VERSION_TABLE = "alembic_version"
_IN_EVERY_RELEASE = {_VERSION_TABLE, "state", "changes", "checkpoints"}


def migrate(database: Database, connection: Connection) -> None:
    """Make the store or upgrade it, inside the caller's write transaction."""
    if (found := revision(connection)) == REVISION:
        return
    from alembic import command, config, script  # It is slow to import, and seldom needed.

    alembic = config.Config()
    alembic.set_main_option("script_location", "sarstream.store:migrations")
    known = {s.revision for s in script.ScriptDirectory.from_config(alembic).walk_revisions()}
    if found is None:
        database.check_suitable(connection)
    elif found not in known:
        raise Conflict(
            f"This store was written by a newer release of sarstream (schema {found}), "
            "and was left untouched. Upgrade sarstream."
        )
    alembic.attributes["connection"] = connection
    command.upgrade(alembic, "head")


def revision(connection: Connection) -> str | None:
    """Return None if there is no store yet."""
    tables = set(inspect(connection).get_table_names())
    if tables >= _IN_EVERY_RELEASE:
        return str(connection.scalar(text(f"SELECT version_num FROM {_VERSION_TABLE}")))
    if taken := tables & {_VERSION_TABLE, *metadata.tables}:
        raise Conflict(
            f"The table {min(taken)} here belongs to another application, and was left untouched. "
            "Give sarstream a database of its own, or a schema: run `CREATE SCHEMA sarstream`, and "
            "end the URL with ?options=-csearch_path%3Dsarstream."
        )
    return None
