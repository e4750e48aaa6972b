"""The store's single row of state, which says how far the log and the learner have come."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from sarstream.records import Scale
from sarstream.store import tables as t


@dataclass(frozen=True, slots=True)
class State:
    position: int  # The position of the newest change.
    operation: int  # The id of the newest operation.
    preset: str | None  # None until the service first starts on this store.
    overrides: dict[str, Any]
    rebuilt: int  # The position of the newest rebuild.
    spacing: list[float] | None  # The pixel spacing that most of the samples state.
    sent_scale: Scale | None  # Intensity or db, if a sample was sent as that.
    pooled: int  # The number of samples in the pool.
    max_pool: int
    inferred: int  # How many of them the latest version has learned, under inferred labels.
    ranked: int  # The suggestions take every change up to this position into account.
    offered: int  # It rises whenever pool samples are handed out or skipped.
    learned: int  # The latest version holds every change up to this position.
    fingerprint: str | None  # The `cache_key` under which the latest version was trained.
    latest: int | None
    pinned: int | None
    best: int | None  # The recent version that does best on the check set.
    fallback: int | None  # The version that serves while the latest is held back.
    held_back: str | None  # Why the latest version is held back.
    error: str | None  # The learner's last failure. The next version clears it.
    failures: int

    @property
    def serving(self) -> int | None:
        return self.pinned or self.fallback or self.latest

    def cache_key(self, preset_fingerprint: str) -> str:
        """Return the key of valid checkpoints and cached vectors. Each rebuild changes it."""
        return f"{preset_fingerprint}/{self.rebuilt}"


_READ = select(*(t.state.c[name] for name in State.__annotations__))
_WRITE = update(t.state)


def read(connection: Connection) -> State:
    return State(*connection.execute(_READ).one())


def write(connection: Connection, **fields: Any) -> None:
    connection.execute(_WRITE, fields)


def record_failure(connection: Connection, error: str) -> None:
    connection.execute(_WRITE.values(error=error, failures=t.state.c.failures + 1))
