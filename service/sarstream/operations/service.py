"""The operations that every transport calls."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from joblib import cpu_count
from sqlalchemy import Connection

from sarstream.answers import Status
from sarstream.errors import Unavailable
from sarstream.labels import clean_label
from sarstream.operations.add import Ingest
from sarstream.operations.classify import Classifier
from sarstream.operations.review import Review
from sarstream.operations.watcher import Serving
from sarstream.runtime.presets import load_preset
from sarstream.store import Database, classes, samples, state, versions
from sarstream.store.samples import Edit, Match

T = TypeVar("T")


class Service:
    def __init__(self, database: Database, *, has_peers: bool) -> None:
        compute = ThreadPoolExecutor(min(cpu_count(), 2))  # more would only fight for the GIL
        self.database = database
        self.serving = Serving(database, has_peers=has_peers)
        self.ingest = Ingest(self.serving, compute)
        self.classifier = Classifier(compute)
        self.review = Review(self.serving)

    async def read(self, query: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self.database.read() as connection:
                return query(connection)

        return await asyncio.to_thread(run)

    async def _write(self, change: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self.database.write() as connection:
                return change(connection)

        return await asyncio.to_thread(run)

    async def status(self) -> Status:
        def query(connection: Connection) -> Status:
            now, counts = state.read(connection), classes.counts(connection)
            return Status(
                version=now.serving,
                latest=now.latest,
                pinned=now.pinned is not None,
                error=now.error,
                preset=now.preset or "",
                samples=sum(counts.values()),
                pending=now.pending,
                classes=counts,
                accuracy=samples.accuracy(connection),
            )

        status = await self.read(query)
        if status["version"] != self.serving.state.serving:  # what is reported is what answers next
            await asyncio.to_thread(self.serving.refresh)
        return status

    async def relabel(self, match: Match, label: str) -> Edit:
        return await self._write(lambda c: samples.relabel(c, match, clean_label(label)))

    async def delete(self, match: Match) -> Edit:
        edit = await self._write(lambda c: samples.remove(c, match))
        await asyncio.to_thread(self.database.scrub)
        return edit

    async def pin(self, version: int | None) -> None:
        if version is not None:
            await self.serving.get(version)  # it must load
        await self._write(lambda c: versions.pin(c, version))
        await self._follow()

    async def rebuild(self, name: str | None, overrides: Mapping[str, Any] | None) -> int:
        """Overrides belong to a preset: they stay unless they, or the preset, are given anew."""

        def request(connection: Connection) -> int:
            now = state.read(connection)
            kept = now.overrides if name in (None, now.preset) else {}
            wanted = kept if overrides is None else dict(overrides)
            preset = load_preset(name or now.preset or "", wanted)
            return state.rebuild(connection, preset.name, wanted)

        position = await self._write(request)
        await self._follow()
        return position

    async def _follow(self) -> None:
        with suppress(Unavailable):
            await asyncio.to_thread(self.serving.refresh)
        await self.serving.let_peers_catch_up()
