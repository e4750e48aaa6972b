"""Hand out the pool samples that are most worth labelling, and keep unsure chips in the pool."""

import asyncio
import time
from collections.abc import Sequence

from sarstream.operations.add import SampleWriter
from sarstream.operations.threads import in_thread
from sarstream.records import KeyKind, Prediction, Sample, Suggested, Upload
from sarstream.store import Database, pool, samples, state

UNSURE = 0.8  # A chip is kept if its confidence is below this, or if it is unknown.
# How long to wait for the learner's new suggestions: if older ones will do, and if there are none.
_SHORT_WAIT_SECONDS, _LONG_WAIT_SECONDS = 0.2, 30
_POLL_SECONDS = 0.01


class PoolOperations:
    def __init__(self, database: Database, writer: SampleWriter) -> None:
        self._database, self._writer = database, writer

    async def next(self, count: int) -> list[Suggested]:
        start, goal = time.monotonic(), await self._position()
        while await self._is_worth_waiting(goal, count, time.monotonic() - start):
            await asyncio.sleep(_POLL_SECONDS)
        return await self._hand_out(count)

    @in_thread
    def skip(self, id: int) -> Sample:
        with self._database.write() as connection:
            pool.skip(connection, id)
            return samples.get(connection, id)

    async def keep_unsure(
        self, key: KeyKind | None, uploads: Sequence[Upload], answers: Sequence[Prediction]
    ) -> None:
        """Put the doubtful chips in the pool, as far as there is room, and note their ids."""
        unsure = [k for k, a in enumerate(answers) if a["unknown"] or a["confidence"] < UNSURE]
        if unsure:
            chips: list[Upload] = [{**uploads[k], "label": None} for k in unsure]
            receipts, _ = await self._writer.add(key, chips, "pool", kept=True)
            for k, receipt in zip(unsure, receipts, strict=True):
                if receipt["id"]:
                    answers[k]["kept"] = receipt["id"]

    @in_thread
    def _position(self) -> int:
        with self._database.read() as connection:
            return state.read(connection).position

    @in_thread
    def _is_worth_waiting(self, goal: int, count: int, waited: float) -> bool:
        with self._database.read() as connection:
            now = state.read(connection)
            if not now.pooled or now.ranked >= goal or now.error:
                return False
            will_do = now.latest is not None and pool.count_ready(connection) >= count
        return waited < (_SHORT_WAIT_SECONDS if will_do else _LONG_WAIT_SECONDS)

    @in_thread
    def _hand_out(self, count: int) -> list[Suggested]:
        with self._database.write() as connection:
            return pool.hand_out(connection, count)
