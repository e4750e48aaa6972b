"""Read from the store what the metrics report."""

import time
from dataclasses import dataclass

from sarstream.errors import Unavailable
from sarstream.operations.versions import check_score
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import CheckScore, Disagreement, Version
from sarstream.store import Database, accuracy, changes, classes, state, versions
from sarstream.store.accuracy import RECENT

__all__ = ["RECENT", "StoreHealth", "read_health"]


@dataclass(frozen=True, slots=True)
class StoreHealth:
    classes: dict[str, int]
    pending: int
    pending_seconds: float  # The age of the oldest pending change.
    size: int
    failures: int
    accuracy: float | None
    pooled: int
    inferred: int
    check: CheckScore
    held_back: int | None
    sources: list[Disagreement]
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
                accuracy=accuracy.running_accuracy(connection),
                pooled=now.pooled,
                inferred=now.inferred,
                check=check_score(connection, now.serving),
                held_back=now.latest if now.held_back else None,
                sources=accuracy.disagreement(connection),
                latest=next(iter(versions.find(connection, limit=1)), None),
            )
    except Unavailable:
        return None
