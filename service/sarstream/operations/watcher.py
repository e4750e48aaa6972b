"""Watch the store, and hold the model version that is serving. Nothing here writes to the store."""

import asyncio
import json
import threading
import time
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

import structlog

from sarstream import processes
from sarstream.errors import BadInput, Conflict, NotFound, SarstreamError, UnreadableModel
from sarstream.formats import ChipReader
from sarstream.limits import MAX_WAIT_SECONDS
from sarstream.records import VersionNotice
from sarstream.runtime.model import Model
from sarstream.runtime.presets import DEFAULT_PRESET, Preset, load_preset
from sarstream.store import Database, classes, state, versions
from sarstream.store.state import State

_POLL_SECONDS = 0.05
_FAST_POLL_SECONDS = 0.005  # While a request is waiting for a version.
_PEER_SECONDS = 4 * _POLL_SECONDS  # Other workers and replicas load a version within this time.
_log = structlog.get_logger()


class LoadedVersion(NamedTuple):
    version: int
    model: Model
    position: int  # How far into the log it has learned.


class VersionWatcher:
    """Loads the version that the store names: the pinned one, or else the latest that passed.

    If that version cannot be read, the last one goes on serving. A process that has none serves
    the newest version that it can read. The unreadable version stays in the store, since another
    release may be able to read it.

    `current` and `state` are always replaced whole, so reading them needs no lock.
    """

    def __init__(self, database: Database, *, has_peers: bool) -> None:
        self._database = database
        self._peer_seconds = _PEER_SECONDS if has_peers else 0
        self._refreshing = threading.Lock()
        self._polled = asyncio.Event()
        self._waiters = 0
        self._load_cached = lru_cache(4)(self._load)
        self._reasons: dict[int, str] = {}  # Why versions could not be read.
        self._reader: tuple[State, ChipReader] | None = None
        self.current: LoadedVersion | None = None
        self.refresh()

    @property
    def preset(self) -> Preset:
        """The store's preset with its [input] table. A server needs no other override."""
        try:
            table = json.dumps(self.state.overrides.get("input", {}))
            return _preset_with_input(self.state.preset or DEFAULT_PRESET, table)
        except BadInput as error:
            raise Conflict(
                f"The store runs the preset {self.state.preset!r}, which this release lacks. "
                "Upgrade sarstream, or run `sarstream rebuild` with another --preset."
            ) from error

    @property
    def reader(self) -> ChipReader:
        """Reads new samples. The store itself checks their spacing."""
        now = self.state
        if self._reader is None or self._reader[0] is not now:
            self._reader = now, self.preset.make_reader(sent_scale=now.sent_scale)
        return self._reader[1]

    def unreadable(self, now: State) -> VersionNotice | None:
        """Return the version that should be serving, and the reason, if it cannot be read."""
        if now.serving is None or (reason := self._reasons.get(now.serving)) is None:
            return None
        return VersionNotice(version=now.serving, reason=reason)

    def serving(self, now: State) -> int | None:
        """Return the number of the version that answers here."""
        current = self.current
        return (current.version if current else None) if self.unreadable(now) else now.serving

    def learned(self, now: State) -> int:
        """Return how far into the log the latest version that can be used here has learned."""
        current = self.current
        if now.pinned is None and self.unreadable(now):
            return current.position if current else 0
        return now.learned

    def refresh(self) -> None:
        """Catch up with the store. If that fails, the last version goes on serving."""
        with self._refreshing:
            with self._database.read() as connection:
                now = state.read(connection)
            if now.serving is None:
                self.current = None
            elif self.current is None or self.current.version != now.serving:
                self.current = (
                    self._try_load(now.serving) or self.current or self._newest_readable()
                )
                processes.return_free_memory()
            self.state = now
            if self.current and self._reasons:  # Keep them from piling up.
                self._reasons = {v: why for v, why in self._reasons.items() if v == now.serving}

    async def watch(self) -> None:
        """Refresh again and again, until this task is cancelled."""
        last_error = None
        while True:
            await asyncio.sleep(_FAST_POLL_SECONDS if self._waiters else _POLL_SECONDS)
            try:
                await asyncio.to_thread(self.refresh)
                last_error = None
            except Exception as error:
                if last_error != (last_error := str(error)):
                    _log.warning("cannot follow the store", error=last_error)
            self._polled.set()
            self._polled.clear()

    async def get(self, version: int | None = None) -> LoadedVersion:
        """Return the serving version, or another one that is kept."""
        if self.current is None:
            with suppress(SarstreamError):
                await asyncio.to_thread(self.refresh)
        current = self.current
        if current and version in (None, current.version):
            return current
        if version is not None:
            return await asyncio.to_thread(self._load_if_kept, version)
        if unreadable := self.unreadable(self.state):
            raise Conflict(
                "No model can serve yet. Version {version}: {reason}".format(**unreadable)
            )
        raise Conflict(
            "There is no model yet. Send at least one labelled chip of each of two classes to "
            "POST /samples?wait=true first."
        )

    async def wait_for(self, position: int) -> bool:
        """Wait until a version has learned the log up to `position`, or until none is possible.

        Return false if that takes too long, if the learner fails, or if the new version cannot be
        read here.
        """
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        self._waiters += 1
        try:
            can_learn = await asyncio.to_thread(self._has_two_classes)
            before = self.state
            if not can_learn and before.latest is None:
                return True
            while self.learned(now := self.state) < position:
                failed = now.failures > before.failures
                cannot_read = now.learned >= position and now.latest != before.latest
                if failed or cannot_read or time.monotonic() > deadline:
                    return False
                await self._polled.wait()
        except SarstreamError:
            return False
        finally:
            self._waiters -= 1
        await self.wait_for_peers()
        return True

    async def wait_for_peers(self) -> None:
        """Give the other workers and replicas time to load what this process has loaded."""
        await asyncio.sleep(self._peer_seconds)

    def _has_two_classes(self) -> bool:
        self.refresh()
        with self._database.read() as connection:
            return len(classes.counts(connection)) > 1

    def _load(self, version: int) -> LoadedVersion:
        with self._database.read() as connection:
            data = versions.model(connection, version)
            position = versions.position(connection, version)
        return LoadedVersion(version, Model.from_bytes(data), position)

    def _load_if_kept(self, version: int) -> LoadedVersion:
        """A version that was pruned or erased must not go on answering from the cache."""
        with self._database.read() as connection:
            versions.check_kept(connection, version)
        return self._load_cached(version)

    def _try_load(self, version: int) -> LoadedVersion | None:
        if version in self._reasons:
            return None
        try:
            return self._load(version)
        except (UnreadableModel, NotFound) as error:
            _log.error("version unreadable", version=version, error=str(error))
            self._reasons[version] = str(error)
            return None

    def _newest_readable(self) -> LoadedVersion | None:
        with self._database.read() as connection:
            kept = versions.find(connection, kept=True)
        return next(
            filter(None, (self._try_load(row["version"]) for row in kept if not row["held_back"])),
            None,
        )


def held_back(now: State) -> VersionNotice | None:
    if now.latest is None or now.held_back is None:
        return None
    return VersionNotice(version=now.latest, reason=now.held_back)


@cache
def _preset_with_input(name: str, table: str) -> Preset:
    return load_preset(name, {"input": json.loads(table)})
