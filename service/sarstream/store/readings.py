"""The pixel spacing and the scale that the stored samples state, which new chips must fit."""

from collections.abc import Mapping

from sqlalchemy import Connection, Text, bindparam, cast, func, select, update

from sarstream.formats.spacing import Spacing
from sarstream.records import Scale
from sarstream.store import state
from sarstream.store import tables as t

_s = t.samples.c
_MOST_COMMON = (
    select(func.min(_s.id))
    .where(_s.spacing.is_not(None))
    .group_by(cast(_s.spacing, Text))
    .order_by(func.count().desc(), func.min(_s.id))
    .limit(1)
    .correlate(None)
)
_SPACING = select(_s.spacing).where(_s.id == _MOST_COMMON.scalar_subquery())
_SENT_SCALE = select(_s.read_as).where(_s.read_as != "amplitude").order_by(_s.id).limit(1)


def take_again(connection: Connection) -> None:
    """Set the store's spacing and scale from the samples that it holds now."""
    spacing, scale = connection.scalar(_SPACING), connection.scalar(_SENT_SCALE)
    state.write(connection, spacing=spacing, sent_scale=scale)


def correct(
    connection: Connection, found: Mapping[int, tuple[Spacing | None, Scale | None]]
) -> None:
    """Keep what the samples state when their files are read again, if it is not what was stored."""
    stored = connection.execute(select(_s.id, _s.spacing, _s.read_as).where(_s.id.in_(found)))
    rows = [
        {"sample": id, "spacing": found[id][0], "read_as": found[id][1]}
        for id, spacing, scale in stored
        if (spacing and tuple(spacing), scale) != found[id]
    ]
    if rows:
        connection.execute(update(t.samples).where(_s.id == bindparam("sample")), rows)
        take_again(connection)
