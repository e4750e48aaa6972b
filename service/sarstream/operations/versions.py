"""Report on the model and its versions, pin one, and ask for a rebuild."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from sarstream.errors import BadInput, Unavailable
from sarstream.logs import log_operation
from sarstream.operations.explain import picture_url
from sarstream.operations.threads import in_thread
from sarstream.operations.watcher import VersionWatcher, held_back
from sarstream.records import (
    Basis,
    CheckScore,
    Confusion,
    Input,
    KeyKind,
    Outcome,
    PoolSize,
    Share,
    Status,
    VersionPage,
)
from sarstream.runtime.presets import DEFAULT_PRESET, Preset, load_preset
from sarstream.store import Database, accuracy, classes, history, samples, state, versions
from sarstream.store.history import Done
from sarstream.store.samples import SampleFilter


class VersionOperations:
    def __init__(self, database: Database, watcher: VersionWatcher) -> None:
        self._database, self._watcher = database, watcher

    @in_thread
    def status(self) -> Status:
        watcher = self._watcher
        with self._database.read() as connection:
            now, counts = state.read(connection), classes.counts(connection)
            running, sources = (
                accuracy.running_accuracy(connection),
                accuracy.disagreement(connection),
            )
            check = check_score(connection, now.serving)
        if now.serving != watcher.state.serving:  # The version reported must be the one to answer.
            watcher.refresh()
        given, current = now.overrides.get("input", {}), watcher.current
        return Status(
            version=watcher.serving(now),
            latest=now.latest,
            pinned=now.pinned is not None,
            error=now.error,
            unreadable=watcher.unreadable(now),
            held_back=held_back(now),
            preset=now.preset or DEFAULT_PRESET,
            input=Input(
                scale=given.get("scale"),
                bands=given.get("bands", []),
                calibrated=given.get("calibrated", False),
            ),
            choices=current.model.choices if current else {},
            samples=sum(counts.values()),
            pending=now.position - watcher.learned(now),
            classes=counts,
            accuracy=running,
            pool=PoolSize(samples=now.pooled, inferred=min(now.inferred, now.pooled)),
            operation=now.operation,
            check=check,
            sources=sources,
        )

    @in_thread
    def confusion(self) -> Confusion:
        with self._database.read() as connection:
            counts = sorted(accuracy.confusion(connection).items())
        return {"outcomes": [Outcome(label=a, predicted=b, count=n) for (a, b), n in counts]}

    async def basis(self) -> Basis:
        version, model, _ = await self._watcher.get()
        atoms = await asyncio.to_thread(lambda: list(map(picture_url, model.basis_pictures())))
        return {"model_version": version, "atoms": atoms}

    @in_thread
    def page(self, cursor: int | None, limit: int, *, kept: bool) -> VersionPage:
        with self._database.read() as connection:
            found = versions.find(connection, before=cursor, limit=limit + 1, kept=kept)
        after = found[limit - 1]["version"] if len(found) > limit else None
        return {"versions": found[:limit], "next": after}

    @in_thread
    def kept(self) -> list[int]:
        """Return the versions that can still be used, oldest first."""
        with self._database.read() as connection:
            return sorted(row["version"] for row in versions.find(connection, kept=True))

    @in_thread
    def file(self, version: int) -> bytes:
        with self._database.read() as connection:
            return versions.model(connection, version)

    async def pin(self, key: KeyKind | None, version: int | None) -> Done:
        """Serve `version` from now on. None removes the pin."""
        if version is not None:
            await self._watcher.get(version)  # It refuses a version that cannot be read.
        return await self._apply_everywhere(await self._write_pin(key, version))

    async def rebuild(
        self, key: KeyKind | None, preset: str | None, overrides: Mapping[str, Any] | None
    ) -> Done:
        """Ask the learner to start again.

        The stored overrides stay, unless new ones are given or the preset changes. [input] says
        what the chips are, so only the settings that are given change in it.
        """
        return await self._apply_everywhere(await self._write_rebuild(key, preset, overrides))

    @in_thread
    def _write_pin(self, key: KeyKind | None, version: int | None) -> Done:
        with self._database.write() as connection:
            return versions.pin(connection, key, version)

    @in_thread
    def _write_rebuild(
        self, key: KeyKind | None, name: str | None, given: Mapping[str, Any] | None
    ) -> Done:
        with self._database.write() as connection:
            now = state.read(connection)
            name = name or now.preset or DEFAULT_PRESET
            load_preset(name, given)  # It refuses anything that is not a table of settings.
            overrides = dict(given or {})
            if name == now.preset and (given is None or given.keys() == {"input"}):
                overrides = now.overrides | overrides
            # An optical preset has no use for what describes radar chips.
            stays = now.overrides.get("input", {}) if load_preset(name).radar else {}
            if table := stays | (given or {}).get("input", {}):
                overrides["input"] = table
            preset = load_preset(name, overrides)
            _check_bands(connection, preset)
            return history.rebuild(connection, key, preset.name, overrides)

    async def _apply_everywhere(self, done: Done) -> Done:
        log_operation(done.operation)
        with suppress(Unavailable):
            await asyncio.to_thread(self._watcher.refresh)
        await self._watcher.wait_for_peers()
        return done


def _check_bands(connection: Connection, preset: Preset) -> None:
    """Refuse bands that even the newest sample lacks, since they would leave no model."""
    if not preset.input.bands:
        return
    for sample in samples.find(connection, SampleFilter(), limit=1, newest_first=True):
        try:
            preset.make_reader().read_stored(samples.file(connection, sample["id"]))
        except BadInput as error:
            raise BadInput(f"Sample {sample['id']} does not suit these bands. {error}") from None


def check_score(connection: Connection, version: int | None) -> CheckScore:
    """Return the size of the check set, and how a version did on it when it was last scored."""
    sizes = classes.counts(connection, "check")
    if sizes and (score := versions.score(connection, version)):
        return {**score, "samples": sum(sizes.values())}
    unscored = {label: Share(samples=size, accuracy=None) for label, size in sizes.items()}
    return CheckScore(samples=sum(sizes.values()), accuracy=None, classes=unscored)
