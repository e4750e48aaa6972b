"""Keep slow work off the event loop, and do it for many requests at once."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Steps that need much memory for a moment take turns here: parsing a large body, copying its chips,
# and decoding a large image. So the process holds only one such peak at a time.
ONE_AT_A_TIME = ThreadPoolExecutor(1)
_LOOP_TURNS = 3  # A request needs this many turns of the event loop to reach a queue.
_ENOUGH_REQUESTS = 64


async def let_others_join(queue: Sized) -> None:
    """Wait while requests that have already arrived join a queue. Nothing waits for a timer."""
    size = 0
    while size < len(queue) < _ENOUGH_REQUESTS:
        size = len(queue)
        for _ in range(_LOOP_TURNS):
            await asyncio.sleep(0)


def in_thread(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Make a function that waits on the database awaitable."""

    @functools.wraps(function)
    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(function, *args, **kwargs)

    return run
