"""Copy a whole store, while it is in use, to another of either kind."""

from sqlalchemy import Column, Connection, Integer, MetaData, Table, delete, insert, inspect, select

from sarstream.errors import Conflict, NotFound
from sarstream.store import classes, state
from sarstream.store.database import Database
from sarstream.store.migrate import migrate, revision
from sarstream.store.tables import metadata

# A copy has this table from before it has any other, until the commit that makes it whole.
_UNFINISHED = Table("unfinished_backup", MetaData(), Column("id", Integer))


def check_finished(connection: Connection) -> None:
    if inspect(connection).has_table(_UNFINISHED.name):
        raise Conflict(
            "This is a backup that was interrupted or is still being made, and it holds nothing. "
            "Use another backup, or run `sarstream backup` to this destination again."
        )


def check_source(source: Database) -> None:
    with source.read() as connection:
        now = state.read(connection)
    if now.preset is None and not now.position:
        raise NotFound(
            "No service has used this store, so there is nothing to copy. If it is a backup, it "
            "was interrupted. Name another."
        )


def copy_store(source: Database, target: Database) -> int:
    """Copy one snapshot, and return its number of samples. The target need have no tables yet."""
    with target.write() as destination:
        _check_unused(destination)
        target.check_suitable(destination)
        _UNFINISHED.create(destination, checkfirst=True)
    with source.read() as origin, target.write() as destination:
        _check_unused(destination)
        migrate(target, destination)
        for table in metadata.sorted_tables:
            destination.execute(delete(table))
            query = select(table).execution_options(yield_per=16 if "data" in table.c else 2000)
            for rows in origin.execute(query).partitions():
                destination.execute(insert(table), [row._asdict() for row in rows])
        _UNFINISHED.drop(destination, checkfirst=True)
        return sum(classes.counts(destination).values())


def _check_unused(target: Connection) -> None:
    if revision(target) and target.scalar(select(metadata.tables["state"].c.position)):
        raise Conflict("The destination already holds a store. Name a new folder or database.")
