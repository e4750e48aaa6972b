"""Read from the store what the metrics report."""

import time
from dataclasses import dataclass

from sarstream.errors import Unavailable
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import Version
from sarstream.store import Database, changes, classes, samples, state, versions
from sarstream.store.samples import RECENT

__all__ = ["RECENT", "StoreHealth", "read_health"]


@dataclass(frozen=True, slots=True)
class StoreHealth:
    classes: dict[str, int]
    pending: int
    pending_seconds: float  # The age of the oldest pending change.
    size: int
    failures: int
    accuracy: float | None
    latest: Version | None


def read_health(database: Database, watcher: VersionWatcher) -> StoreHealth | None:
    """Return None if the database does not answer."""
    try:
        with database.read() as connection:
            now = state.read(connection)
            learned = watcher.learned(now)
            oldest = changes.time_of(connection, learned + 1)
            return StoreHealth(
                classes=classes.counts(connection),
                pending=now.position - learned,
                pending_seconds=time.time() - oldest if oldest else 0,
                size=database.size(connection),
                failures=now.failures,
                accuracy=samples.accuracy(connection),
                latest=next(iter(versions.history(connection, limit=1)), None),
            )
    except Unavailable:
        return None
