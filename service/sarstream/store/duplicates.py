"""The samples that the learner has found to be duplicates of check samples."""

from collections.abc import Set

from sqlalchemy import Connection, insert, select

from sarstream.store import tables as t

Pair = tuple[int, int]  # A sample's id, and that of the check sample.


def load(connection: Connection) -> set[Pair]:
    return set(map(tuple, connection.execute(select(t.duplicates))))


def save(connection: Connection, new: Set[Pair]) -> None:
    if new:
        connection.execute(insert(t.duplicates), [{"sample": id, "of": of} for id, of in new])
