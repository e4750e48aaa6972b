"""Add samples. Requests that arrive during a commit share the next one."""

import asyncio
import hashlib
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import Chip, ChipReader, as_file
from sarstream.labels import clean_label
from sarstream.limits import MAX_TEXT_LENGTH
from sarstream.operations.uploads import is_small, read_chips
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import SampleDetails, Upload
from sarstream.store import Database
from sarstream.store.append import Appended, NewSample, append

_LOOP_TURNS = 3  # A request needs this many turns of the event loop to reach the queue.
_ENOUGH_REQUESTS = 64  # A commit does not wait for more.


class SampleWriter:
    def __init__(self, database: Database, watcher: VersionWatcher, compute: Executor) -> None:
        self._database, self._watcher, self._compute = database, watcher, compute
        self._writer = ThreadPoolExecutor(1)
        self._queue: list[tuple[list[NewSample], asyncio.Future[Appended]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def add(self, uploads: Sequence[Upload]) -> Appended:
        """Store all of the chips or none, and return once they are on disk."""
        loop, radar = asyncio.get_running_loop(), self._watcher.preset.radar
        if is_small(uploads, radar=radar):
            request = _check(uploads, radar)
        else:
            request = await loop.run_in_executor(self._compute, _check, uploads, radar)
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
        """Let requests that have already arrived join. A commit costs as much as ten chips."""
        size = 0
        while size < len(self._queue) < _ENOUGH_REQUESTS:
            size = len(self._queue)
            for _ in range(_LOOP_TURNS):
                await asyncio.sleep(0)

    def _commit(self, requests: list[list[NewSample]]) -> Sequence[Appended | Exception]:
        try:
            with self._database.write() as connection:
                return append(connection, requests)
        except Exception as error:
            return [error] * len(requests)


def _check(uploads: Sequence[Upload], radar: bool) -> list[NewSample]:
    request = []
    chips = read_chips(uploads, ChipReader(radar))
    for position, (upload, chip) in enumerate(zip(uploads, chips, strict=True)):
        try:
            request.append(_new_sample(upload, chip))
        except SarstreamError as error:
            raise error.about(upload["name"], position) from None
    return request


def _new_sample(upload: Upload, chip: Chip) -> NewSample:
    name = upload["name"]
    label = chip.label if upload["label"] is None else upload["label"]
    if label is None:
        raise BadInput("It has no label. Add `label` to the form, the query or the chip.")
    if name and (len(name) > MAX_TEXT_LENGTH or "\0" in name):
        raise BadInput(f"Its name holds NUL or over {MAX_TEXT_LENGTH} characters. Rename it.")
    file = as_file(upload["data"])
    return {
        **{key: upload[key] for key in SampleDetails.__annotations__},  # type: ignore[typeddict-item, literal-required]
        "label": clean_label(label),
        "data": file,
        "sha256": hashlib.sha256(file).digest(),
        "spacing": chip.spacing,
    }
