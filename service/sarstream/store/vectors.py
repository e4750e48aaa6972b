"""The samples' feature vectors, which the learner caches so that it can restart quickly.

A sample has an array (rows, d): its own vector, followed by those of its augmentations.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, delete, func, insert, select

from sarstream.store import tables as t

_STORED = np.dtype("<f2")
_s, _v = t.samples.c, t.vectors.c


def load(
    connection: Connection, key: str, dimension: int, ids: Sequence[int]
) -> dict[int, NDArray[np.float16]]:
    """Return the arrays that are cached for these samples."""
    rows = connection.execute(_valid(key, dimension).where(_v.sample.in_(ids)))
    return {row.sample: np.frombuffer(row.data, _STORED).reshape(-1, dimension) for row in rows}


def load_all(
    connection: Connection, key: str, dimension: int
) -> Iterator[tuple[list[int], NDArray[np.float16], list[str]]]:
    """Yield the samples' ids, own vectors and labels, a chunk at a time."""
    query = _valid(key, dimension).add_columns(_s.label).join(t.samples, _s.id == _v.sample)
    for rows in connection.execute(query.execution_options(yield_per=512)).partitions():
        own = np.stack([np.frombuffer(row.data, _STORED, dimension) for row in rows])
        yield [row.sample for row in rows], own, [row.label for row in rows]


def save(connection: Connection, key: str, vectors: Mapping[int, NDArray[np.float16]]) -> None:
    """Cache arrays by sample id, except for samples that were deleted in the meantime."""
    ids = connection.scalars(select(_s.id).where(_s.id.in_(vectors))).all()
    connection.execute(delete(t.vectors).where(_v.sample.in_(ids)))
    if ids:
        rows = [
            {"sample": id, "views": len(vectors[id]), "data": vectors[id].astype(_STORED).tobytes()}
            for id in ids
        ]
        connection.execute(insert(t.vectors).values(fingerprint=key), rows)


def _valid(key: str, dimension: int) -> Select[int, bytes]:
    has_right_size = func.length(_v.data) == _v.views * (dimension * _STORED.itemsize)
    return select(_v.sample, _v.data).where(_v.fingerprint == key, has_right_size)
