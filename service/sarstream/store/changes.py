"""The log of changes, which the learner follows."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, insert, select

from sarstream.store import state
from sarstream.store import tables as t

_c = t.changes.c
_INSERT = insert(t.changes)


def log(
    connection: Connection, after: int, changes: Sequence[tuple[int | None, str | None]]
) -> int:
    """Append (sample, label) changes after the newest position, and return the new position."""
    if changes:
        now = time.time()
        rows = [
            {"position": position, "sample": sample, "label": label, "at": now}
            for position, (sample, label) in enumerate(changes, after + 1)
        ]
        connection.execute(_INSERT, rows)
        state.write(connection, position=after + len(changes))
    return after + len(changes)


def log_rebuild(connection: Connection, preset: str, overrides: dict[str, Any]) -> int:
    """Ask the learner to start again from the first sample. Return the request's position."""
    position = log(connection, state.read(connection).position, [(None, None)])
    state.write(connection, preset=preset, overrides=overrides, rebuilt=position)
    return position


def changed_samples(connection: Connection, after: int, until: int) -> dict[int, str | None]:
    """Map each sample that changed between two positions to its label now, or None if deleted."""
    query = (
        select(_c.sample, t.samples.c.label)
        .outerjoin(t.samples, t.samples.c.id == _c.sample)
        .where(_c.position > after, _c.position <= until, _c.sample.is_not(None))
        .order_by(_c.sample)
    )
    return dict(connection.execute(query).all())


def time_of(connection: Connection, position: int) -> float | None:
    at: float | None = connection.scalar(select(_c.at).filter_by(position=position))
    return at
