"""Copy a whole store, while it is in use, to another of either kind."""

from sqlalchemy import delete, insert, select

from sarstream.errors import Conflict
from sarstream.store import classes, state
from sarstream.store.database import Database
from sarstream.store.tables import metadata


def copy_store(source: Database, target: Database) -> int:
    """Copy one snapshot in one transaction, and return its number of samples."""
    with source.read() as origin, target.write() as destination:
        if state.read(destination).position:
            raise Conflict("The destination already holds a store. Name a new folder or database.")
        for table in metadata.sorted_tables:
            destination.execute(delete(table))
            query = select(table).execution_options(yield_per=16 if "data" in table.c else 2000)
            for rows in origin.execute(query).partitions():
                destination.execute(insert(table), [row._asdict() for row in rows])
        return sum(classes.counts(destination).values())
