"""Classify a request's chips. Small requests that arrive together are classified as one batch."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from sarstream.errors import TooLarge
from sarstream.formats import Array, Chip, ChipReader
from sarstream.limits import MAX_EXPLAINED_CHIPS
from sarstream.operations.answer_log import log_answers
from sarstream.operations.explain import explanation
from sarstream.operations.threads import let_others_join
from sarstream.operations.uploads import in_chunks, is_small
from sarstream.operations.watcher import LoadedVersion, VersionWatcher
from sarstream.records import Classified, Prediction, Upload
from sarstream.runtime.model import Model
from sarstream.store import Database

_GROUP = 32  # The pixels of this many requests are held at a time.

Outcome = list[Prediction] | Exception


@dataclass(slots=True)
class _Batch:
    requests: list[Iterator[Chip]] = field(default_factory=list)
    outcomes: asyncio.Future[list[Outcome]] | None = None


class ClassifyQueue:
    def __init__(
        self,
        database: Database,
        watcher: VersionWatcher,
        compute: Executor,
        answer_log: Path | None,
    ) -> None:
        self._answer_log = answer_log
        self._database, self._watcher, self._compute = database, watcher, compute
        self._explaining = ThreadPoolExecutor(2)  # It waits on the database.
        self._waiting: defaultdict[tuple[Model, int], _Batch] = defaultdict(_Batch)

    async def classify(
        self, loaded: LoadedVersion, uploads: Sequence[Upload], top: int, *, explain: bool = False
    ) -> Classified:
        version, model, _ = loaded
        if explain and len(uploads) > MAX_EXPLAINED_CHIPS:
            raise TooLarge(f"explain=true takes {MAX_EXPLAINED_CHIPS} chips at most. Send fewer.")
        reader = self._reader(model)
        chips = reader.read_all(uploads)
        if not explain and is_small(uploads):
            predictions = await self._in_shared_batch(model, chips, top)
        else:
            work = partial(self._classify_chunk, model, top, explain)
            threads = self._explaining if explain else self._compute
            predictions = await in_chunks(work, chips, uploads, reader, threads)
        answer = Classified(model_version=version, predictions=predictions)
        if self._answer_log:
            await asyncio.to_thread(log_answers, self._answer_log, uploads, answer)
        return answer

    def _reader(self, model: Model) -> ChipReader:
        """The service's scale holds also for a version from before it was stated."""
        scale = self._watcher.state.overrides.get("input", {}).get("scale")
        return (
            model.reader
            if scale in (None, model.reader.scale)
            else replace(model.reader, scale=scale)
        )

    async def _in_shared_batch(
        self, model: Model, chips: Iterator[Chip], top: int
    ) -> list[Prediction]:
        batch = self._waiting[model, top]
        place = len(batch.requests)
        batch.requests.append(chips)
        await let_others_join(batch.requests)
        if batch.outcomes is None:  # The first request to wake does the work for all.
            del self._waiting[model, top]
            loop, work = asyncio.get_running_loop(), partial(_run, model, batch.requests, top)
            if model.preset.radar:  # That is quicker than handing it to a thread.
                batch.outcomes = loop.create_future()
                batch.outcomes.set_result(work())
            else:
                batch.outcomes = loop.run_in_executor(self._compute, work)
        outcome = (await asyncio.shield(batch.outcomes))[place]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _classify_chunk(
        self, model: Model, top: int, explain: bool, chips: Iterator[Chip]
    ) -> list[Prediction]:
        images = [chip.pixels for chip in chips]
        vectors = model.features.transform(images)
        predictions = model.predictions(vectors, top)
        if explain:
            for prediction, image, vector in zip(predictions, images, vectors, strict=True):
                prediction["explanation"] = explanation(self._database, model, image, vector)
        return predictions


def _run(model: Model, requests: list[Iterator[Chip]], top: int) -> list[Outcome]:
    """Classify the chips of several requests. A bad chip fails only its own request."""
    outcomes: list[Outcome] = []
    for start in range(0, len(requests), _GROUP):
        group = [_read(chips) for chips in requests[start : start + _GROUP]]
        images = [image for read in group if isinstance(read, list) for image in read]
        try:
            predictions = iter(model.predictions(model.features.transform(images), top))
        except Exception as error:
            outcomes += [error] * len(group)
            continue
        for read in group:
            outcomes.append(
                list(islice(predictions, len(read))) if isinstance(read, list) else read
            )
    return outcomes


def _read(chips: Iterator[Chip]) -> list[Array] | Exception:
    try:
        return [chip.pixels for chip in chips]
    except Exception as error:
        return error
