"""The one row that says where the log and the learner stand, and the changes behind it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, insert, select, update

from sarstream.store import tables as t


@dataclass(frozen=True, slots=True)
class State:
    position: int  # of the newest change
    preset: str | None
    overrides: dict[str, Any]
    rebuilt: int  # the position of the newest rebuild
    spacing: list[float] | None  # of the oldest sample that states one
    learned: int  # the position that the latest version has reached
    fingerprint: str | None  # of the settings behind the latest version
    latest: int | None
    pinned: int | None
    error: str | None  # the learner's last failure, until it next publishes
    failures: int

    @property
    def serving(self) -> int | None:
        return self.pinned or self.latest

    @property
    def pending(self) -> int:
        return self.position - self.learned


_READ = select(*(t.state.c[name] for name in State.__annotations__))
_WRITE = update(t.state)
_LOG = insert(t.changes)


def read(connection: Connection) -> State:
    return State(*connection.execute(_READ).one())


def write(connection: Connection, **fields: Any) -> None:
    connection.execute(_WRITE, fields)


def log(
    connection: Connection, after: int, changes: Sequence[tuple[int | None, str | None]]
) -> int:
    """Append (sample, label) changes after the newest position, and return the new one."""
    if changes:
        now = time.time()
        rows = [
            {"position": position, "sample": sample, "label": label, "at": now}
            for position, (sample, label) in enumerate(changes, after + 1)
        ]
        connection.execute(_LOG, rows)
        write(connection, position=after + len(changes))
    return after + len(changes)


def rebuild(connection: Connection, preset: str, overrides: dict[str, Any]) -> int:
    """Ask the learner to start again from the log. The request is a change like any other."""
    position = log(connection, read(connection).position, [(None, None)])
    write(connection, preset=preset, overrides=overrides, rebuilt=position)
    return position


def fail(connection: Connection, error: str) -> None:
    connection.execute(_WRITE.values(error=error, failures=t.state.c.failures + 1))


def changed_at(connection: Connection, position: int) -> float | None:
    at: float | None = connection.scalar(select(t.changes.c.at).filter_by(position=position))
    return at
