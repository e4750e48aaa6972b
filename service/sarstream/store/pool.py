"""The learner's suggestions of what to label next, and which of them analysts have been given."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Select, delete, insert, or_, select, update

from sarstream.errors import Conflict
from sarstream.limits import RESERVED_SECONDS
from sarstream.records import Neighbour, Suggested
from sarstream.store import classes, samples, state
from sarstream.store import tables as t
from sarstream.store.samples import by_id

_s, _g, _o = t.samples.c, t.suggestions.c, t.offers.c
_IN_POOL = _s.role == "pool"


def save_suggestions(
    connection: Connection, suggestions: Sequence[Mapping[str, Any]], position: int
) -> None:
    connection.execute(delete(t.suggestions))
    rows = [
        {"rank": rank, "sample": s["id"], "label": s["suggested"], "neighbours": s["neighbours"]}
        for rank, s in enumerate(suggestions)
    ]
    if rows:
        connection.execute(insert(t.suggestions), rows)
    state.write(connection, ranked=position)


def passed_over(connection: Connection) -> list[int]:
    """Return the pool samples that were skipped, or that an analyst has now."""
    return list(
        connection.scalars(_unavailable().join(t.samples, _s.id == _o.sample).where(_IN_POOL))
    )


def count_ready(connection: Connection) -> int:
    return len(connection.execute(_ready()).all())


def hand_out(connection: Connection, count: int) -> list[Suggested]:
    """Reserve the best suggestions. If there are too few, add the oldest other pool samples."""
    chosen = {id: (label, near) for id, label, near in connection.execute(_ready().limit(count))}
    if missing := count - len(chosen):
        others = select(_s.id).where(_IN_POOL, _s.id.not_in(_unavailable()), _s.id.not_in(chosen))
        chosen |= dict.fromkeys(
            connection.scalars(others.order_by(_s.id).limit(missing)), (None, [])
        )
    _offer(connection, list(chosen), time.time() + RESERVED_SECONDS)
    around = {id for _, near in chosen.values() for id, _ in near}
    found = {sample["id"]: sample for sample in samples.find(connection, by_id(*chosen, *around))}
    today, known = classes.names_today(connection), classes.counts(connection)
    return [
        {
            **found[id],
            "suggested": today(label) if label and today(label) in known else None,
            "neighbours": [
                Neighbour(id=other, label=found[other]["label"], distance=distance)
                for other, distance in near
                if other in found
            ],
        }
        for id, (label, near) in chosen.items()
    ]


def skip(connection: Connection, id: int) -> None:
    """Leave a sample in the pool, and never suggest it again."""
    if samples.get(connection, id)["role"] != "pool":
        raise Conflict(f"Sample {id} is not in the pool, since it has a label.")
    _offer(connection, [id], None)


def protect(connection: Connection, ids: Iterable[int | None]) -> None:
    """Make sure that these samples are not displaced, even if /classify once kept them."""
    for chunk in t.chunks(ids):
        connection.execute(update(t.samples).where(_s.id.in_(chunk), _s.kept).values(kept=False))


def oldest_kept(connection: Connection, count: int) -> list[int]:
    """Return pool samples that /classify kept, and that no analyst has now."""
    reserved = select(_o.sample).where(_o.until > time.time())
    query = select(_s.id).where(_IN_POOL, _s.kept, _s.id.not_in(reserved))
    return list(connection.scalars(query.order_by(_s.id).limit(count)))


def _offer(connection: Connection, ids: list[int], until: float | None) -> None:
    if ids:
        connection.execute(delete(t.offers).where(or_(_o.sample.in_(ids), _o.until < time.time())))
        connection.execute(insert(t.offers), [{"sample": id, "until": until} for id in ids])
        connection.execute(update(t.state).values(offered=t.state.c.offered + 1))


def _unavailable() -> Select[int]:
    return select(_o.sample).where(or_(_o.until.is_(None), _o.until > time.time()))


def _ready() -> Select[int, str | None, Any]:
    query = select(_g.sample, _g.label, _g.neighbours).join(t.samples, _s.id == _g.sample)
    return query.where(_IN_POOL, _g.sample.not_in(_unavailable())).order_by(_g.rank)
