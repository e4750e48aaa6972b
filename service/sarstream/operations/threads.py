"""Keep slow work off the event loop."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Steps that need much memory for a moment take turns here: parsing a large body, copying its chips,
# and decoding a large image. So the process holds only one such peak at a time.
ONE_AT_A_TIME = ThreadPoolExecutor(1)


def in_thread(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Make a function that waits on the database awaitable."""

    @functools.wraps(function)
    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(function, *args, **kwargs)

    return run
