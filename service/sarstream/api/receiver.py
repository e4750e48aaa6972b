"""Read requests' bodies, within the limits on their size, their time and their memory."""

import asyncio
import io
import re
import time
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope

from sarstream import limits, processes
from sarstream.api.budget import MemoryBudget
from sarstream.errors import BadInput, SarstreamError, TooLarge

_MAY_BE_JSON = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]{0,64}+[\s{]|.{0,64}\Z", re.DOTALL)
_JSON_GROWTH = 4  # The two bytes of "0," become a float64.
_READ_AHEAD = limits.MIB // 2  # What uvicorn may read of a body before it is asked to.
_LARGE = 16 * limits.MIB


class TimedOut(SarstreamError):
    """The body did not arrive in time."""

    status = 408


class BodyReceiver:
    """A body keeps its share of the memory from its first bytes until `release`."""

    def __init__(self) -> None:
        self._budget = MemoryBudget()
        # One timer checks them all, because a timer for each would slow small requests.
        self._deadlines: dict[Any, float] = {}  # By task.
        self._timer: asyncio.TimerHandle | None = None

    async def read(self, scope: Scope, receive: Receive, most: int) -> bytes:
        stated = scope["header"].get(b"content-length")
        length = None if stated is None else int(stated)
        _check_size(length or 0, most)
        deadline = time.monotonic() + limits.MAX_BODY_SECONDS
        message = await self._next(receive, deadline)
        body: bytes = message["body"]
        growth = _JSON_GROWTH if _MAY_BE_JSON.match(body) else 1
        if not message["more_body"]:
            await self._reserve(scope, growth * len(body), len(body))
        else:
            buffer, room = io.BytesIO(), 0  # Joining chunks would take twice the memory.
            while True:
                buffer.write(message["body"])
                _check_size(size := buffer.tell(), most)
                if min(growth * size, limits.MAX_BODY_BYTES) > room:
                    room = _room(growth * length) if length else _whole_lane(growth * size)
                    await self._reserve(scope, room, min(size + _READ_AHEAD, length or most))
                if not message["more_body"]:
                    break
                message = await self._next(receive, deadline)
            body = buffer.getvalue()
        if length not in (None, len(body)):
            raise BadInput(f"The body has {len(body):,} of {length:,} bytes. Send it again.")
        return body

    def release(self, scope: Scope) -> None:
        scope.pop("body", None)
        if share := scope.pop("share", None):
            self._budget.give_back(share)
            if share[1] > _LARGE:
                asyncio.get_running_loop().run_in_executor(None, processes.return_free_memory)

    async def _reserve(self, scope: Scope, need: int, buffered: int) -> None:
        if share := scope.pop("share", None):
            self._budget.give_back(share)
        if need:
            scope["share"] = self._budget.take(need) or await self._budget.wait(need, buffered)

    async def _next(self, receive: Receive, deadline: float) -> Message:
        task: Any = asyncio.current_task()
        self._deadlines[task] = min(deadline, time.monotonic() + limits.MAX_BODY_PAUSE_SECONDS)
        if self._timer is None:
            self._check_later()
        try:
            message = await receive()
        except asyncio.CancelledError:
            if task in self._deadlines:
                raise
            task.uncancel()
            raise TimedOut(
                f"The body paused for {limits.MAX_BODY_PAUSE_SECONDS} seconds, or took over "
                f"{limits.MAX_BODY_SECONDS}. Check the connection, or send smaller requests."
            ) from None
        finally:
            self._deadlines.pop(task, None)
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        return message

    def _check_later(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(1, self._cancel_the_late)

    def _cancel_the_late(self) -> None:
        now, self._timer = time.monotonic(), None
        for task in [task for task, deadline in self._deadlines.items() if deadline < now]:
            del self._deadlines[task]
            task.cancel()
        if self._deadlines:
            self._check_later()


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise TooLarge(f"The body is over {most // limits.MIB} MiB. Send it in several requests.")


def _room(need: int) -> int:
    """Text that would need more is too long for JSON, so it is refused or it is binary."""
    return min(need, limits.MAX_BODY_BYTES)


def _whole_lane(need: int) -> int:
    """A body that states no length gets the most that a lane gives, until it outgrows that."""
    return next(largest for largest, _ in limits.MEMORY_LANES if _room(need) <= largest)
