"""What the learner reads of the log, and the vectors that it keeps there for a quick restart."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, bindparam, delete, insert, select, update

from sarstream.store import tables as t

Views = NDArray[np.float16]  # (views, d): a sample's own vector, and then its training copies'
_s, _v = t.samples.c, t.vectors.c


def touched(connection: Connection, after: int, until: int) -> dict[int, str | None]:
    """Map each sample that these changes touch to its label today, or to None if it is gone."""
    c = t.changes.c
    query = (
        select(c.sample, _s.label)
        .outerjoin(t.samples, _s.id == c.sample)
        .where(c.position > after, c.position <= until, c.sample.is_not(None))
        .order_by(c.sample)
    )
    return dict(connection.execute(query).all())


def cached(connection: Connection, fingerprint: str, ids: Sequence[int]) -> dict[int, Views]:
    rows = connection.execute(_vectors(fingerprint).where(_v.sample.in_(ids)))
    return {row.sample: _views(row.views, row.data) for row in rows}


def all_cached(
    connection: Connection, fingerprint: str
) -> Iterator[tuple[list[int], NDArray[np.float16], list[str]]]:
    """Stream the samples' ids, own vectors and labels, in chunks."""
    query = _vectors(fingerprint).add_columns(_s.label).join(t.samples, _s.id == _v.sample)
    for rows in connection.execute(query.execution_options(yield_per=512)).partitions():
        own = np.stack([_views(row.views, row.data)[0] for row in rows])
        yield [row.sample for row in rows], own, [row.label for row in rows]


def cache(connection: Connection, fingerprint: str, described: Mapping[int, Views]) -> None:
    """Keep vectors, but not of a sample that was deleted while they were being made."""
    ids = connection.scalars(select(_s.id).where(_s.id.in_(described))).all()
    connection.execute(delete(t.vectors).where(_v.sample.in_(ids)))
    if ids:
        rows = [
            {
                "sample": id,
                "views": len(described[id]),
                "data": described[id].astype("<f2").tobytes(),
            }
            for id in ids
        ]
        connection.execute(insert(t.vectors).values(fingerprint=fingerprint), rows)


def score(connection: Connection, predicted: Mapping[int, str]) -> None:
    if predicted:
        statement = update(t.samples).where(_s.id == bindparam("sample"))
        connection.execute(statement, [{"sample": i, "predicted": p} for i, p in predicted.items()])


def _vectors(fingerprint: str) -> Select[int, int, bytes]:
    return select(_v.sample, _v.views, _v.data).where(_v.fingerprint == fingerprint)


def _views(count: int, data: bytes) -> Views:
    return np.frombuffer(data, "<f2").reshape(count, -1)
