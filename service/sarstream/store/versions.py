"""Model versions: publishing them, choosing the one that serves, and the learner's checkpoint."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from sqlalchemy import Connection, delete, func, insert, select, update

from sarstream.errors import NotFound
from sarstream.records import CheckScore, Figures, KeyKind, OperationKind, Version
from sarstream.store import history, retention, state
from sarstream.store import tables as t
from sarstream.store.history import Done, NewOperation
from sarstream.times import iso_time

_v, _m = t.versions.c, t.models.c


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the check set says of the latest version. `state.State` explains the first three."""

    best: int | None = None
    fallback: int | None = None
    held_back: str | None = None
    scores: Mapping[int, CheckScore] = field(default_factory=dict)  # By version.


def next_number(connection: Connection) -> int:
    return int(connection.scalar(select(func.max(_v.version))) or 0) + 1


def add(connection: Connection, model: bytes, position: int, figures: Figures) -> int:
    """Store a version. It becomes the latest when `publish` names it."""
    version = next_number(connection)
    row = {"version": version, "position": position, "created": time.time(), "figures": figures}
    connection.execute(insert(t.versions), row | {"held_back": False, "outdated": False})
    connection.execute(insert(t.models), {"version": version, "data": model})
    return version


def publish(
    connection: Connection, latest: int | None, position: int, fingerprint: str, verdict: Verdict
) -> None:
    """Say that `latest` holds the log up to `position`, and whether it may serve."""
    state.write(
        connection,
        latest=latest,
        learned=position,
        fingerprint=fingerprint,
        error=None,
        best=verdict.best,
        fallback=verdict.fallback,
        held_back=verdict.held_back,
    )
    for version, score in verdict.scores.items():
        connection.execute(update(t.versions).filter_by(version=version).values(score=score))
    held_back = verdict.held_back is not None
    connection.execute(update(t.versions).filter_by(version=latest).values(held_back=held_back))
    retention.note_serving(connection)


def mark_outdated(connection: Connection, sample: int) -> None:
    """Mark the versions that may have learned a sample, which was just deleted or relabelled."""
    query = update(t.versions).where(_v.position >= sample, ~_v.outdated)
    connection.execute(query.values(outdated=True))


def model(connection: Connection, version: int) -> bytes:
    data: bytes | None = connection.scalar(select(_m.data).where(_m.version == version))
    if data is None:
        raise _not_kept(version)
    return data


def check_kept(connection: Connection, version: int) -> None:
    if not connection.scalar(select(_m.version).filter_by(version=version)):
        raise _not_kept(version)


def position(connection: Connection, version: int) -> int:
    """Return how far into the log a version has learned."""
    return int(connection.execute(select(_v.position).where(_v.version == version)).scalar_one())


def created(connection: Connection, version: int) -> float:
    return float(connection.execute(select(_v.created).filter_by(version=version)).scalar_one())


def score(connection: Connection, version: int | None) -> CheckScore | None:
    found: CheckScore | None = connection.scalar(select(_v.score).filter_by(version=version))
    return found


def find(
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
            "check": row.score,
            "held_back": row.held_back,
            "outdated": row.outdated,
            **cast(Figures, row.figures),
        }
        for row in connection.execute(query.order_by(_v.version.desc()).limit(limit))
    ]


def pin(connection: Connection, key: KeyKind | None, version: int | None) -> Done:
    """Serve a kept version from now on. None removes the pin."""
    if version is not None:
        check_kept(connection, version)
    now = state.read(connection)
    if version == now.pinned:
        return Done(None, now.position)
    state.write(connection, pinned=version)
    retention.note_serving(connection)
    kind: OperationKind = "pin" if version else "unpin"
    details = {"version": version or now.pinned}
    return history.record(connection, NewOperation(kind, key, details=details, count=0))


def checkpoint(connection: Connection, fingerprint: str) -> bytes | None:
    query = select(t.checkpoints.c.data).filter_by(fingerprint=fingerprint)
    data: bytes | None = connection.scalar(query)
    return data


def save_checkpoint(connection: Connection, fingerprint: str, data: bytes) -> None:
    drop_checkpoint(connection)
    connection.execute(insert(t.checkpoints), {"fingerprint": fingerprint, "data": data})


def drop_checkpoint(connection: Connection) -> None:
    connection.execute(delete(t.checkpoints))


def _not_kept(version: int) -> NotFound:
    return NotFound(f"Version {version} is not kept. GET /versions?kept=true lists those that are.")
