"""What the service can do. Routes call these operations, and never the store itself."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from joblib import cpu_count

from sarstream.operations.add import SampleWriter
from sarstream.operations.classify import ClassifyQueue
from sarstream.operations.history import HistoryOperations
from sarstream.operations.monitoring import read_health
from sarstream.operations.pool import PoolOperations
from sarstream.operations.samples import SampleOperations
from sarstream.operations.suspects import SuspectRanking
from sarstream.operations.versions import VersionOperations
from sarstream.operations.watcher import VersionWatcher
from sarstream.settings import ServiceSettings
from sarstream.store import open_database

__all__ = ["Operations"]


class Operations:
    """Each server process makes one, and shares it between its requests."""

    def __init__(self, settings: ServiceSettings) -> None:
        database = open_database(settings.store, create=False)
        compute = ThreadPoolExecutor(min(cpu_count(), 2))  # More would only compete for the GIL.
        self.watcher = watcher = VersionWatcher(database, has_peers=settings.has_peers)
        writer = SampleWriter(database, watcher, compute)
        self.add = writer.add
        self.classify = ClassifyQueue(database, watcher, compute, settings.answer_log).classify
        self.health = partial(read_health, database, watcher)
        self.history = HistoryOperations(database)
        self.pool = PoolOperations(database, writer)
        self.samples = SampleOperations(database, watcher)
        self.suspects = SuspectRanking(database, watcher).page
        self.versions = VersionOperations(database, watcher)
