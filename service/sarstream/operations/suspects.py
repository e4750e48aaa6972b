"""Rank the stored samples by how wrong their labels look."""

import asyncio
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from sarstream.errors import Conflict
from sarstream.limits import MAX_SUSPECTS
from sarstream.operations.threads import in_thread
from sarstream.operations.watcher import LoadedVersion, VersionWatcher
from sarstream.records import Suspect, SuspectPage
from sarstream.runtime.model import Model
from sarstream.store import Database, samples, vectors
from sarstream.store.samples import SampleFilter
from sarstream.store.tables import chunks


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
        self._version, self._points = 0, _Points()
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
        with self._database.read() as connection:
            stored = samples.standings(connection, SampleFilter())
            ids, points = self._points.of(connection, key, model, list(stored))
        labels = [str(stored[id].label) for id in ids]
        scores, suggested = model.suspicion(ids, points, labels)
        worst = np.lexsort((np.array(ids), scores))[::-1][:MAX_SUSPECTS].tolist()
        return [_Ranked(float(scores[k]), ids[k], labels[k], suggested[k]) for k in worst]


class _Points:
    """The samples' points in a model's embedding, which stays the same between refreshes."""

    def __init__(self) -> None:
        self._space: object = None
        self._ids, self._points = np.empty(0, np.int64), np.empty(0, np.float16)

    def of(
        self, connection: Connection, key: str, model: Model, ids: list[int]
    ) -> tuple[list[int], NDArray[np.float16]]:
        """Return those of the samples that the learner has described, and their points."""
        space = key, [array.tobytes() for array in model.embedding.arrays().values()]
        found, points = [self._ids[:0]], [np.empty((0, len(model.embedding.offset)), np.float16)]
        if space == self._space:
            kept = np.isin(self._ids, ids)
            found, points = [self._ids[kept]], [self._points[kept]]
        for chunk in chunks(np.setdiff1d(ids, found[0]).tolist(), 256):
            if rows := vectors.load(connection, key, model.dimension, chunk):
                found.append(np.fromiter(rows, np.int64))
                points.append(model.embedding(np.vstack(list(rows.values()))).astype(np.float16))
        self._space, self._ids, self._points = space, np.hstack(found), np.vstack(points)
        return self._ids.tolist(), self._points
