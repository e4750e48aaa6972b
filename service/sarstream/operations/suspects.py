"""Rank the stored samples by how wrong their labels look."""

import asyncio
import heapq
import threading
from typing import NamedTuple

from sarstream.errors import Conflict
from sarstream.limits import MAX_SUSPECTS
from sarstream.operations.threads import in_thread
from sarstream.operations.watcher import LoadedVersion, VersionWatcher
from sarstream.records import Suspect, SuspectPage
from sarstream.runtime.model import Model
from sarstream.store import Database, samples, vectors
from sarstream.store.samples import SampleFilter


class _Ranked(NamedTuple):
    suspicion: float
    id: int
    label: str
    suggested: str


class SuspectRanking:
    """Ranks the samples once for each version, when a page is first asked for."""

    def __init__(self, database: Database, watcher: VersionWatcher) -> None:
        self._database, self._watcher = database, watcher
        self._lock = threading.Lock()
        self._version = 0
        self._ranked: list[_Ranked] = []

    async def page(self, cursor: int, limit: int) -> SuspectPage:
        """Return the samples that the latest version suspects most, from rank `cursor` on."""
        await asyncio.to_thread(self._watcher.refresh)
        return await self._page(await self._watcher.get(self._watcher.state.latest), cursor, limit)

    @in_thread
    def _page(self, latest: LoadedVersion, cursor: int, limit: int) -> SuspectPage:
        with self._lock:
            if self._version != latest.version:
                self._ranked, self._version = self._rank(latest.model), latest.version
            ranked = self._ranked
        end = cursor + limit
        with self._database.read() as connection:
            which = SampleFilter(ids=[row.id for row in ranked[cursor:end]])
            found = {sample["id"]: sample for sample in samples.find(connection, which)}
        # A sample that was deleted or relabelled after the ranking is left out.
        suspects: list[Suspect] = [
            {**found[row.id], "suspicion": row.suspicion, "suggested": row.suggested}
            for row in ranked[cursor:end]
            if row.id in found and found[row.id]["label"] == row.label
        ]
        return {
            "samples": suspects,
            "next": end if end < len(ranked) else None,
            "total": len(ranked),
        }

    def _rank(self, model: Model) -> list[_Ranked]:
        now = self._watcher.state
        key = now.cache_key(model.preset.fingerprint)
        if key != now.fingerprint:
            raise Conflict(
                "The model is being rebuilt. Ask again when GET /model has nothing pending."
            )
        rows: list[_Ranked] = []
        with self._database.read() as connection:
            for ids, chunk, labels in vectors.load_all(connection, key, model.dimension, "train"):
                scores, suggested = model.suspicion(ids, chunk, labels)
                rows += map(_Ranked, scores.tolist(), ids, labels, suggested)
        return heapq.nlargest(MAX_SUSPECTS, rows)
