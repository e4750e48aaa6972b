"""Add samples: check a request's chips, then commit it together with those that came meanwhile."""

import asyncio
import hashlib
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import Scale
from sarstream.labels import clean_label
from sarstream.limits import MAX_TEXT_LENGTH
from sarstream.operations import uploads
from sarstream.operations.uploads import Upload
from sarstream.operations.watcher import Serving
from sarstream.store.append import Appended, NewSample, append

_TURNS = 3  # of the event loop, in which a request gets from its socket to the queue
_ENOUGH = 64


class Ingest:
    def __init__(self, serving: Serving, compute: Executor) -> None:
        self._serving, self._compute = serving, compute
        self._writer = ThreadPoolExecutor(1)
        self._queue: list[tuple[list[NewSample], asyncio.Future[Appended]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def add(
        self, chips: Sequence[Upload], scale: Scale | None, source: str | None
    ) -> Appended:
        """Return once the samples are on disk."""
        loop, radar = asyncio.get_running_loop(), self._serving.preset.radar
        if uploads.is_light(chips, radar=radar):
            request = _check(chips, scale, source, radar)
        else:
            request = await loop.run_in_executor(self._compute, _check, chips, scale, source, radar)
        committed: asyncio.Future[Appended] = loop.create_future()
        self._queue.append((request, committed))
        self._draining = self._draining or loop.create_task(self._drain())
        return await committed

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._queue:
            await self._gather()
            group, self._queue = self._queue, []
            outcomes = await loop.run_in_executor(self._writer, self._commit, [r for r, _ in group])
            for (_, committed), outcome in zip(group, outcomes, strict=True):
                if committed.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    committed.set_exception(outcome)
                else:
                    committed.set_result(outcome)
        self._draining = None

    async def _gather(self) -> None:
        """Let requests that have already arrived join: a commit costs as much as ten chips do."""
        size = 0
        while size < len(self._queue) < _ENOUGH:
            size = len(self._queue)
            for _ in range(_TURNS):
                await asyncio.sleep(0)

    def _commit(self, requests: list[list[NewSample]]) -> Sequence[Appended | Exception]:
        try:
            with self._serving.database.write() as connection:
                return append(connection, requests)
        except Exception as error:
            return [error] * len(requests)


def _check(
    chips: Sequence[Upload], scale: Scale | None, source: str | None, radar: bool
) -> list[NewSample]:
    request = []
    decoded = uploads.decode(chips, scale, radar=radar)
    for position, (upload, chip) in enumerate(zip(chips, decoded, strict=True)):
        try:
            label = chip.label if upload.label is None else upload.label
            if label is None:
                raise BadInput("It has no label. Add `label` to the form, the query or the chip.")
            if upload.name and (len(upload.name) > MAX_TEXT_LENGTH or "\0" in upload.name):
                raise BadInput(
                    f"Its name holds NUL or over {MAX_TEXT_LENGTH} characters. Rename it."
                )
            label = clean_label(label)
        except SarstreamError as error:
            raise error.about(upload.name, position) from None
        digest = hashlib.sha256(upload.data).digest()
        spacing = chip.spacing if radar else None
        request.append(NewSample(upload.data, digest, label, upload.name, source, scale, spacing))
    return request
