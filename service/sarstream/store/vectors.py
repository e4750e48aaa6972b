"""The samples' feature vectors, which the learner caches so that it can restart quickly."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, delete, func, insert, select

from sarstream.records import Role
from sarstream.store import tables as t

_STORED = np.dtype("<f2")
_s, _v = t.samples.c, t.vectors.c


def load(
    connection: Connection, key: str, dimension: int, ids: Sequence[int]
) -> dict[int, NDArray[np.float16]]:
    """Return the vectors that are cached for these samples, each as an array (1, d)."""
    rows = connection.execute(_valid(key, dimension).where(t.among(_v.sample, ids)))
    return {id: np.ndarray((1, dimension), _STORED, data) for id, data in rows}


def load_all(
    connection: Connection, key: str, dimension: int, *roles: Role
) -> Iterator[tuple[list[int], NDArray[np.float16]]]:
    """Yield the ids and vectors of the samples in some roles, a chunk at a time."""
    query = _valid(key, dimension).join(t.samples, _s.id == _v.sample).where(_s.role.in_(roles))
    for rows in connection.execute(query.execution_options(yield_per=256)).partitions():
        ids, data = zip(*rows, strict=True)
        yield list(ids), np.frombuffer(b"".join(data), _STORED).reshape(-1, dimension)


def save(
    connection: Connection, key: str, vectors: Mapping[int, NDArray[np.float16]], *roles: Role
) -> None:
    """Cache vectors by sample id, except for samples that have left these roles in the meantime."""
    ids = connection.scalars(select(_s.id).where(_s.id.in_(vectors), _s.role.in_(roles))).all()
    connection.execute(delete(t.vectors).where(_v.sample.in_(ids)))
    if rows := [{"sample": id, "data": vectors[id].astype(_STORED).tobytes()} for id in ids]:
        connection.execute(insert(t.vectors).values(fingerprint=key), rows)


def _valid(key: str, dimension: int) -> Select[int, bytes]:
    has_right_size = func.length(_v.data) == dimension * _STORED.itemsize
    query = select(_v.sample, _v.data).where(_v.fingerprint == key, has_right_size)
    return query.execution_options(binary=True)
