"""Deleted samples wait here, so that a delete can be undone, until they are erased."""

import time
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, func, insert, literal, or_, select

from sarstream.errors import BadInput, Conflict
from sarstream.formats.spacing import check_spacing
from sarstream.limits import TRASH_SECONDS
from sarstream.records import KeyKind, Trash
from sarstream.store import history, retention, state, tags
from sarstream.store import tables as t
from sarstream.store.history import Done, NewOperation
from sarstream.times import iso_time

_s, _t = t.samples.c, t.trash.c
_COLUMNS = [column.name for column in _s]


def summary(connection: Connection) -> Trash:
    size, oldest = connection.execute(select(func.count(), func.min(_t.deleted))).one()
    return Trash(samples=size, expires=oldest and iso_time(oldest + TRASH_SECONDS))


def put(connection: Connection, ids: Sequence[int]) -> None:
    rows = select(t.samples, literal(time.time())).where(_s.id.in_(ids))
    connection.execute(insert(t.trash).from_select([*_COLUMNS, "deleted"], rows))
    connection.execute(delete(t.samples).where(_s.id.in_(ids)))


def restorable(connection: Connection, ids: Iterable[int]) -> list[int]:
    """Return the ids that are in the trash, except those whose bytes were stored again."""
    query = select(_t.id).where(~select(_s.id).where(_s.sha256 == _t.sha256).exists())
    return [
        id for chunk in t.chunks(ids) for id in connection.scalars(query.where(_t.id.in_(chunk)))
    ]


def restore(connection: Connection, ids: Sequence[int]) -> None:
    expected = state.read(connection).spacing
    for id, spacing in connection.execute(select(_t.id, _t.spacing).where(_t.id.in_(ids))).all():
        try:
            check_spacing(spacing, expected)
        except BadInput as error:
            raise Conflict(f"Sample {id} cannot come back, so nothing changed. {error}") from None
    rows = select(*(_t[name] for name in _COLUMNS)).where(_t.id.in_(ids))
    connection.execute(insert(t.samples).from_select(_COLUMNS, rows))
    connection.execute(delete(t.trash).where(_t.id.in_(ids)))


def with_copies(connection: Connection, ids: Collection[int]) -> list[int]:
    """Return these ids, and those of the other samples in the trash that have the same bytes."""
    digests = dict(connection.execute(select(_t.id, _t.sha256)).all())
    erased = {digests[id] for id in ids}
    return [id for id, digest in digests.items() if digest in erased]


def empty(connection: Connection, key: KeyKind | None, before: float | None = None) -> Done:
    """Erase all that was deleted, or only what was deleted before a time."""
    query, conditions = select(_t.id), {}
    if before is not None:
        query, conditions = query.where(_t.deleted < before), {"until": iso_time(before)}
    erase(connection, ids := connection.scalars(query).all())
    return history.record(
        connection, NewOperation("erase", key, {}, conditions, count=len(ids) or None)
    )


def erase(connection: Connection, ids: Sequence[int]) -> None:
    pairs = t.duplicates.c
    for chunk in t.chunks(ids):
        tags.remove(
            connection, connection.execute(select(t.trash).where(_t.id.in_(chunk))).mappings()
        )
        history.forget_details(connection, chunk)
        connection.execute(delete(t.files).where(t.files.c.sample.in_(chunk)))
        connection.execute(
            delete(t.duplicates).where(or_(pairs.sample.in_(chunk), pairs.of.in_(chunk)))
        )
        connection.execute(delete(t.trash).where(_t.id.in_(chunk)))
    retention.forget_if_all_erased(connection)
