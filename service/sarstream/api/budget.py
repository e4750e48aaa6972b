"""Share a fixed amount of memory between the requests in flight."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from sarstream import limits
from sarstream.errors import Unavailable

_BUSY = "Too many requests of this size are in flight. Try again shortly."


@dataclass(slots=True)
class _Lane:
    """Memory that is kept for requests up to some size. They get it in the order they came."""

    largest: int
    free: int
    queue: deque[tuple[int, asyncio.Future[None]]] = field(default_factory=deque)
    buffered: int = 0  # What has been read already of the bodies in the queue.

    def give_back(self, size: int) -> None:
        self.free += size
        while self.queue and self.queue[0][0] <= self.free:
            need, turn = self.queue.popleft()
            self.free -= need
            turn.set_result(None)


Share = tuple[_Lane, int]


class MemoryBudget:
    """A request may use the lane of larger ones while that has room, but never the reverse."""

    def __init__(self) -> None:
        self._lanes = [_Lane(largest, total) for largest, total in limits.MEMORY_LANES]

    def take(self, need: int) -> Share | None:
        """Return None if there is no room now."""
        for lane in self._lanes:
            if need <= lane.largest and need <= lane.free and not lane.queue:
                lane.free -= need
                return lane, need
        return None

    async def wait(self, need: int, buffered: int) -> Share:
        """Wait for room, after `take` found none. The request holds `buffered` meanwhile."""
        lane = next(lane for lane in self._lanes if need <= lane.largest)
        if lane.queue and lane.buffered + buffered > limits.MAX_QUEUED_BYTES:
            raise Unavailable(_BUSY)
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        lane.queue.append((need, turn))
        lane.buffered += buffered
        try:
            await asyncio.wait([turn], timeout=limits.MAX_WAIT_SECONDS)
            if not turn.done():
                raise Unavailable(_BUSY)
        except BaseException:
            if not turn.done():
                lane.queue.remove((need, turn))
            lane.give_back(need if turn.done() else 0)
            raise
        finally:
            lane.buffered -= buffered
        return lane, need

    def give_back(self, share: Share) -> None:
        share[0].give_back(share[1])
