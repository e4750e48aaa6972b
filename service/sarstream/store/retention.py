"""Which versions to keep, so that there is one to go back to from any moment of the last month."""

import time
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select, update

from sarstream.store import state
from sarstream.store import tables as t

NEWEST = 9  # With the version that is added next, these make ten.
MONTH = 31 * 86400
SHORTEST_GAP = 10  # In seconds.
_p, _m = t.periods.c, t.models.c


class Period(NamedTuple):
    """A time during which a version was serving."""

    version: int
    since: float
    until: float | None


def note_serving(connection: Connection) -> None:
    """Start a new period if another version serves now."""
    serving, now, is_open = state.read(connection).serving, time.time(), _p.until.is_(None)
    if connection.scalar(select(_p.version).where(is_open)) != serving:
        connection.execute(update(t.periods).where(is_open).values(until=now))
        if serving is not None:
            connection.execute(insert(t.periods), {"version": serving, "since": now})


def prune(connection: Connection, now: float) -> None:
    """Remove the models that are no longer worth keeping."""
    note_serving(connection)
    periods = [Period(*row) for row in connection.execute(select(t.periods).order_by(_p.since))]
    needed = worth_keeping(periods, now)
    for period in set(periods) - set(needed):
        connection.execute(delete(t.periods).filter_by(version=period.version, since=period.since))
    current, kept = state.read(connection), sorted(connection.scalars(select(_m.version)))
    keep = {*kept[-NEWEST:], current.best, current.fallback, *(p.version for p in needed)}
    connection.execute(delete(t.models).where(_m.version.in_(set(kept) - keep)))


def forget_if_all_erased(connection: Connection) -> None:
    """Once no sample is stored or in the trash, remove all that was learned, but a pinned version.

    The learner empties the trash when it starts and each minute. That also removes a version that
    has been unpinned since.
    """
    ever, stored, deleted = exists().where(t.changes.c.sample > 0), t.samples, t.trash
    if not connection.scalar(select(ever & ~select(stored).exists() & ~select(deleted).exists())):
        return
    now = state.read(connection)
    # As after a rebuild, the learner drops the basis that it holds in memory.
    state.write(connection, rebuilt=now.position, learned=now.position)
    state.write(connection, latest=None, best=None, fallback=None, held_back=None)
    connection.execute(delete(t.checkpoints))
    connection.execute(delete(t.models).where(_m.version.is_distinct_from(now.pinned)))
    connection.execute(delete(t.periods).where(_p.version.is_distinct_from(now.pinned)))


def worth_keeping(periods: Sequence[Period], now: float) -> list[Period]:
    """Thin out the periods, oldest first.

    For each moment of the last month, some period that stays reaches that moment, or ends before it
    by at most half its age or ten seconds. Moments only get older, so this goes on being true.
    """
    kept: list[Period] = []
    for period, following in pairwise(periods):
        # Without this period, the moment just before the following one would be the worst served.
        age = now - following.since
        covered = bool(kept) and following.since - (kept[-1].until or now) <= max(
            age / 2, SHORTEST_GAP
        )
        if age < MONTH and not covered:
            kept.append(period)
    return [*kept, *periods[-1:]]
