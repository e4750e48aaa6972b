"""Bring a store's schema up to date, with the Alembic scripts in `migrations/`."""

from sqlalchemy import Connection, inspect, text

from sarstream.errors import Conflict
from sarstream.store.database import Database
from sarstream.store.tables import REVISION


def migrate(database: Database) -> None:
    with database.read() as connection:
        if _revision(connection) == REVISION:
            return
    from alembic import command, config, script  # It is slow to import, and seldom needed.

    alembic = config.Config()
    alembic.set_main_option("script_location", "sarstream.store:migrations")
    known = {s.revision for s in script.ScriptDirectory.from_config(alembic).walk_revisions()}
    with database.write() as connection:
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
