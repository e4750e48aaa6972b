"""Report on the model and its versions, pin one, and ask for a rebuild."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sarstream.errors import Unavailable
from sarstream.operations.explain import picture_url
from sarstream.operations.threads import in_thread
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import Basis, Confusion, Outcome, Status, VersionPage
from sarstream.runtime.presets import DEFAULT_PRESET, load_preset
from sarstream.store import Database, changes, classes, samples, state, versions


class VersionOperations:
    def __init__(self, database: Database, watcher: VersionWatcher) -> None:
        self._database, self._watcher = database, watcher

    @in_thread
    def status(self) -> Status:
        watcher = self._watcher
        with self._database.read() as connection:
            now, counts = state.read(connection), classes.counts(connection)
            accuracy = samples.accuracy(connection)
        if now.serving != watcher.state.serving:  # The version reported must be the one to answer.
            watcher.refresh()
        return Status(
            version=watcher.serving(now),
            latest=now.latest,
            pinned=now.pinned is not None,
            error=now.error,
            unreadable=watcher.unreadable(now),
            preset=now.preset or DEFAULT_PRESET,
            samples=sum(counts.values()),
            pending=now.position - watcher.learned(now),
            classes=counts,
            accuracy=accuracy,
        )

    @in_thread
    def confusion(self) -> Confusion:
        with self._database.read() as connection:
            counts = sorted(samples.confusion(connection).items())
        return {"outcomes": [Outcome(label=a, predicted=b, count=n) for (a, b), n in counts]}

    async def basis(self) -> Basis:
        version, model, _ = await self._watcher.get()
        atoms = await asyncio.to_thread(lambda: list(map(picture_url, model.basis_pictures())))
        return {"model_version": version, "atoms": atoms}

    @in_thread
    def page(self, cursor: int | None, limit: int, *, kept: bool) -> VersionPage:
        with self._database.read() as connection:
            found = versions.history(connection, before=cursor, limit=limit + 1, kept=kept)
        after = found[limit - 1]["version"] if len(found) > limit else None
        return {"versions": found[:limit], "next": after}

    @in_thread
    def kept(self) -> list[int]:
        """Return the versions that can still be used, oldest first."""
        with self._database.read() as connection:
            return sorted(row["version"] for row in versions.history(connection, kept=True))

    @in_thread
    def file(self, version: int) -> bytes:
        with self._database.read() as connection:
            return versions.model(connection, version)

    async def pin(self, version: int | None) -> None:
        """Serve `version` from now on. None means the latest."""
        if version is not None:
            await self._watcher.get(version)  # It refuses a version that cannot be read.
        await self._write_pin(version)
        await self._apply_everywhere()

    async def rebuild(self, preset: str | None, overrides: Mapping[str, Any] | None) -> int:
        """Ask the learner to start again, and return the position of that request in the log.

        The stored overrides stay, unless new ones are given or the preset changes.
        """
        position = await self._write_rebuild(preset, overrides)
        await self._apply_everywhere()
        return position

    @in_thread
    def _write_pin(self, version: int | None) -> None:
        with self._database.write() as connection:
            versions.pin(connection, version)

    @in_thread
    def _write_rebuild(self, name: str | None, overrides: Mapping[str, Any] | None) -> int:
        with self._database.write() as connection:
            now = state.read(connection)
            if overrides is None:
                overrides = now.overrides if name in (None, now.preset) else {}
            preset = load_preset(name or now.preset or DEFAULT_PRESET, overrides)
            return changes.log_rebuild(connection, preset.name, dict(overrides))

    async def _apply_everywhere(self) -> None:
        with suppress(Unavailable):
            await asyncio.to_thread(self._watcher.refresh)
        await self._watcher.wait_for_peers()
