"""Do the work of requests that arrive together as one batch. Nothing waits for a timer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_LOOP_TURNS = 3  # A request needs this many turns of the event loop to reach the queue.
_ENOUGH_REQUESTS = 64


class Batcher(Generic[T, R]):
    """Runs one batch at a time. `work` returns a result or an error for each of its items."""

    def __init__(self, work: Callable[[list[T]], Awaitable[Sequence[R | Exception]]]) -> None:
        self._work = work
        self._queue: list[tuple[T, asyncio.Future[R]]] = []
        self._draining: asyncio.Task[None] | None = None

    def submit(self, item: T) -> asyncio.Future[R]:
        loop = asyncio.get_running_loop()
        result: asyncio.Future[R] = loop.create_future()
        self._queue.append((item, result))
        self._draining = self._draining or loop.create_task(self._drain())
        return result

    async def _drain(self) -> None:
        while self._queue:
            await self._let_others_join()
            batch, self._queue = self._queue, []
            try:
                outcomes = await self._work([item for item, _ in batch])
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, result), outcome in zip(batch, outcomes, strict=True):
                if result.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    result.set_exception(outcome)
                else:
                    result.set_result(outcome)
        self._draining = None

    async def _let_others_join(self) -> None:
        size = 0
        while size < len(self._queue) < _ENOUGH_REQUESTS:
            size = len(self._queue)
            for _ in range(_LOOP_TURNS):
                await asyncio.sleep(0)
