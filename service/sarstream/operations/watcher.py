"""Watch the store, and hold the model version that is serving."""

import asyncio
import threading
import time
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import structlog

from sarstream.errors import Conflict, DamagedModel, NotFound, SarstreamError
from sarstream.limits import MAX_WAIT_SECONDS
from sarstream.runtime import stored
from sarstream.runtime.model import Model
from sarstream.store import Database, classes, state, versions

_POLL_SECONDS, _EAGER_POLL_SECONDS = 0.05, 0.005
_PEER_SECONDS = 4 * _POLL_SECONDS  # in which the other workers and replicas pick up a version
_log = structlog.get_logger()


class Served(NamedTuple):
    version: int
    model: Model


class Serving:
    """Readers take `current`, `state` and `preset` without a lock: each is replaced whole."""

    def __init__(self, database: Database, *, has_peers: bool) -> None:
        self.database = database
        self.current: Served | None = None
        self._linger = _PEER_SECONDS if has_peers else 0
        self._refreshing = threading.Lock()
        self._polled = asyncio.Event()
        self._waiters = 0
        self._older = lru_cache(4)(partial(stored.model, database))
        with database.read() as connection:
            self.state = state.read(connection)
        self.preset = stored.preset(self.state)
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the store. If that fails, the last version goes on serving."""
        with self._refreshing:
            while not self._try_refresh():
                pass

    def _try_refresh(self) -> bool:
        with self.database.read() as connection:
            now = state.read(connection)
        if now.serving is None:
            self.current = None
        elif self.current is None or self.current.version != now.serving:
            try:
                self.current = Served(now.serving, stored.model(self.database, now.serving))
            except (DamagedModel, NotFound) as error:
                _log.error("version passed over", version=now.serving, error=str(error))
                with self.database.write() as connection:
                    versions.discard(connection, now.serving)
                return False
        if (now.preset, now.overrides) != (self.state.preset, self.state.overrides):
            self.preset = stored.preset(now)
        self.state = now
        return True

    async def watch(self) -> None:
        trouble = None
        while True:
            await asyncio.sleep(_EAGER_POLL_SECONDS if self._waiters else _POLL_SECONDS)
            try:
                await asyncio.to_thread(self.refresh)
                trouble = None
            except Exception as error:
                if trouble != (trouble := str(error)):
                    _log.warning("cannot follow the store", error=trouble)
            self._polled.set()
            self._polled.clear()

    async def get(self, version: int | None = None) -> Served:
        """Return the serving version, or another that is kept."""
        if self.current is None:
            with suppress(SarstreamError):
                await asyncio.to_thread(self.refresh)
        served = self.current
        if served and version in (None, served.version):
            return served
        if version is not None:
            return Served(version, await asyncio.to_thread(self._older, version))
        raise Conflict(
            "There is no model yet. Send at least one labelled chip of each of two classes to "
            "POST /samples?wait=true first."
        )

    async def wait_for(self, position: int) -> bool:
        """Return true once the log is learned this far or no model is possible; false if late."""
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        self._waiters += 1
        try:
            possible, failures = await asyncio.to_thread(self._outlook)
            if not possible and self.state.latest is None:
                return True
            while self.state.learned < position:
                if self.state.failures > failures or time.monotonic() > deadline:
                    return False
                await self._polled.wait()
        except SarstreamError:
            return False
        finally:
            self._waiters -= 1
        await self.let_peers_catch_up()
        return True

    async def let_peers_catch_up(self) -> None:
        await asyncio.sleep(self._linger)

    def _outlook(self) -> tuple[bool, int]:
        self.refresh()
        with self.database.read() as connection:
            return len(classes.spellings(connection)) > 1, self.state.failures
