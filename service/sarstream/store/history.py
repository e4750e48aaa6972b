"""Operations: what each request did. Every change to the log is made here, as part of one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, RowMapping, func, insert, select, update

from sarstream.errors import NotFound
from sarstream.records import KeyKind, Operation, OperationKind, SampleEvent
from sarstream.store import state
from sarstream.store import tables as t
from sarstream.store.changes import ABSENT, Standing
from sarstream.store.state import State
from sarstream.times import iso_time

_o, _c = t.operations.c, t.changes.c
_ADD_OPERATIONS, _ADD_CHANGES = insert(t.operations), insert(t.changes)
_OPERATION_OF_CHANGE = (
    select(func.min(_o.id))
    .where(
        _o.position
        == select(func.min(_o.position))
        .where(_o.position >= _c.position)
        .correlate(t.changes)
        .scalar_subquery()
    )
    .correlate(t.changes)
    .scalar_subquery()
)
# Conditions that hold a sample's own details, which must not outlast it.
_PRIVATE = ("name", "sha256", "meta.")


@dataclass(frozen=True, slots=True)
class NewOperation:
    kind: OperationKind
    key: KeyKind | None
    changes: Mapping[Any, Standing] = field(default_factory=dict)  # By sample id.
    conditions: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    count: int | None = None  # The default is the number of changes.


@dataclass(frozen=True, slots=True)
class Done:
    operation: Operation | None  # None if the request changed nothing.
    position: int  # A version that has reached it includes the change.

    @property
    def count(self) -> int:
        return self.operation["count"] if self.operation else 0


def record(connection: Connection, operation: NewOperation) -> Done:
    """Add an operation to the history, unless it is one on samples that changed none."""
    [done] = record_all(connection, state.read(connection), [operation])
    return done


def record_all(connection: Connection, now: State, new: Sequence[NewOperation]) -> list[Done]:
    at, position = time.time(), now.position
    operations: list[dict[str, Any]] = []
    changes, done = [], []
    for operation in new:
        if not operation.changes and operation.count is None:
            done.append(Done(None, position))
            continue
        start = position
        for sample, (label, role) in operation.changes.items():
            position += 1
            changes.append(
                {"position": position, "sample": sample, "label": label, "role": role, "at": at}
            )
        row = {
            "id": now.operation + len(operations) + 1,
            "kind": operation.kind,
            "at": at,
            "key": operation.key,
            "count": position - start if operation.count is None else operation.count,
            "conditions": operation.conditions,
            "details": operation.details,
            "start": start,
            "position": position,
        }
        operations.append(row)
        done.append(Done(_operation(row), position))
    if changes:
        connection.execute(_ADD_CHANGES, changes)
    if operations:
        connection.execute(_ADD_OPERATIONS, operations)
        state.write(connection, position=position, operation=now.operation + len(operations))
    return done


def rebuild(
    connection: Connection, key: KeyKind | None, preset: str, overrides: dict[str, Any]
) -> Done:
    """Ask the learner to start again from the first sample."""
    details = {"preset": preset, "settings": overrides}
    done = record(connection, NewOperation("rebuild", key, {None: ABSENT}, {}, details, count=0))
    state.write(connection, preset=preset, overrides=overrides, rebuilt=done.position)
    return done


def find(
    connection: Connection, kind: OperationKind | None, before: int | None, limit: int
) -> list[Operation]:
    """Return operations, newest first."""
    query = select(t.operations).order_by(_o.id.desc()).limit(limit)
    if kind is not None:
        query = query.where(_o.kind == kind)
    if before is not None:
        query = query.where(_o.id < before)
    return list(map(_operation, connection.execute(query).mappings()))


def get(connection: Connection, id: int) -> tuple[Operation, int, int]:
    """Return an operation, and the positions between which its changes lie."""
    row = connection.execute(select(t.operations).filter_by(id=id)).mappings().first()
    if row is None:
        raise NotFound(f"There is no operation {id}. GET /history lists them.")
    return _operation(row), row["start"], row["position"]


def of_sample(connection: Connection, id: int) -> list[SampleEvent]:
    """Return what was done to a sample, newest first."""
    events = select(t.changes, _OPERATION_OF_CHANGE.label("id")).filter_by(sample=id).subquery()
    query = select(t.operations, events.c.label, events.c.role).join(events, events.c.id == _o.id)
    return [
        {**_operation(row), "label": row["label"], "role": row["role"]}
        for row in connection.execute(query.order_by(_o.id.desc())).mappings()
    ]


def last_end(connection: Connection, position: int) -> int:
    """Return the position at which the last operation that is whole by `position` ends."""
    return connection.scalar(select(func.max(_o.position)).where(_o.position <= position)) or 0


def forget_details(connection: Connection, samples: Sequence[int]) -> None:
    """Blank the names, hashes and metadata by which operations chose these samples."""
    edits = select(_OPERATION_OF_CHANGE).select_from(t.changes)
    edits = edits.where(_c.sample.in_(samples), _c.position > _c.sample)
    ids = set(connection.scalars(edits))
    for id, given in connection.execute(select(_o.id, _o.conditions).where(_o.id.in_(ids))).all():
        if (kept := without_details(given)) != given:
            connection.execute(update(t.operations).filter_by(id=id).values(conditions=kept))


def without_details(conditions: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if name.startswith(_PRIVATE) else v for name, v in conditions.items()}


def _operation(row: Mapping[str, Any] | RowMapping) -> Operation:
    return Operation(
        id=row["id"],
        kind=row["kind"],
        time=iso_time(row["at"]),
        key=row["key"],
        count=row["count"],
        conditions=row["conditions"],
        details=row["details"],
    )
