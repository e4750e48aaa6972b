"""Model versions: publishing, pinning and pruning them, and the learner's checkpoint."""

import time
from collections.abc import Mapping
from typing import cast

from sqlalchemy import Connection, delete, func, insert, select

from sarstream.errors import NotFound
from sarstream.records import Figures, Version
from sarstream.store import state
from sarstream.store import tables as t
from sarstream.store.times import iso_time

NEWEST = 10
HOUR, DAY = 3600, 86400
_v, _m = t.versions.c, t.models.c


def publish(
    connection: Connection,
    model: bytes,
    position: int,
    fingerprint: str,
    figures: Figures,
) -> int:
    version: int = (connection.scalar(select(func.max(_v.version))) or 0) + 1
    row = {"version": version, "position": position, "created": time.time(), "figures": figures}
    connection.execute(insert(t.versions), row)
    connection.execute(insert(t.models), {"version": version, "data": model})
    state.write(connection, latest=version, learned=position, fingerprint=fingerprint, error=None)
    return version


def retire(connection: Connection, position: int, fingerprint: str) -> None:
    """Stop serving the latest version, now that fewer than two classes are left."""
    state.write(connection, latest=None, learned=position, fingerprint=fingerprint, error=None)


def model(connection: Connection, version: int) -> bytes:
    data: bytes | None = connection.scalar(select(_m.data).where(_m.version == version))
    if data is None:
        raise _not_kept(version)
    return data


def position(connection: Connection, version: int) -> int:
    """Return how far into the log a version has learned."""
    return int(connection.execute(select(_v.position).where(_v.version == version)).scalar_one())


def history(
    connection: Connection,
    *,
    before: int | None = None,
    limit: int | None = None,
    kept: bool = False,
) -> list[Version]:
    """Return versions with their figures, newest first."""
    query = select(t.versions, _m.version.is_not(None).label("kept"))
    query = query.join(t.models, _m.version == _v.version, isouter=not kept)
    if before is not None:
        query = query.where(_v.version < before)
    return [
        {
            "version": row.version,
            "created": iso_time(row.created),
            "kept": bool(row.kept),
            **cast(Figures, row.figures),
        }
        for row in connection.execute(query.order_by(_v.version.desc()).limit(limit))
    ]


def pin(connection: Connection, version: int | None) -> None:
    if version is not None and version not in _kept(connection):
        raise _not_kept(version)
    state.write(connection, pinned=version)


def prune(connection: Connection, now: float) -> None:
    kept = _kept(connection)
    unwanted = kept.keys() - worth_keeping(kept, now) - {state.read(connection).pinned}
    connection.execute(delete(t.models).where(_m.version.in_(unwanted)))


def worth_keeping(created: Mapping[int, float], now: float) -> set[int]:
    """Return the newest, the last of each hour for a day, and the last of each day for a month."""
    ordered = sorted(created)
    keep = set(ordered[-NEWEST:])
    for step, span in ((HOUR, DAY), (DAY, 30 * DAY)):
        keep.update({created[v] // step: v for v in ordered if now - created[v] <= span}.values())
    return keep


def checkpoint(connection: Connection, fingerprint: str) -> bytes | None:
    query = select(t.checkpoints.c.data).filter_by(fingerprint=fingerprint)
    data: bytes | None = connection.scalar(query)
    return data


def save_checkpoint(connection: Connection, fingerprint: str, data: bytes) -> None:
    drop_checkpoint(connection)
    connection.execute(insert(t.checkpoints), {"fingerprint": fingerprint, "data": data})


def drop_checkpoint(connection: Connection) -> None:
    connection.execute(delete(t.checkpoints))


def _kept(connection: Connection) -> dict[int, float]:
    query = select(_v.version, _v.created).where(_v.version.in_(select(_m.version)))
    return dict(connection.execute(query).all())


def _not_kept(version: int) -> NotFound:
    return NotFound(f"Version {version} is not kept. GET /versions?kept=true lists those that are.")
