"""Classify a request's chips. Small requests that arrive together are classified as one batch."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from sarstream.errors import TooLarge
from sarstream.formats import Array, Chip, ChipReader
from sarstream.limits import MAX_EXPLAINED_CHIPS
from sarstream.operations.answer_log import log_answers
from sarstream.operations.batching import Batcher
from sarstream.operations.explain import explanation
from sarstream.operations.uploads import in_chunks, is_small
from sarstream.operations.watcher import LoadedVersion, VersionWatcher
from sarstream.records import Classified, Prediction, Upload
from sarstream.runtime.model import Model
from sarstream.store import Database

_GROUP = 32  # The pixels of this many requests are held at a time.

Outcome = list[Prediction] | Exception


class _Request(NamedTuple):
    model: Model
    top: int
    chips: Iterator[Chip]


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
        self._small: Batcher[_Request, list[Prediction]] = Batcher(self._classify_batch)

    async def classify(
        self, loaded: LoadedVersion, uploads: Sequence[Upload], top: int, *, explain: bool = False
    ) -> Classified:
        version, model, _ = loaded
        if explain and len(uploads) > MAX_EXPLAINED_CHIPS:
            raise TooLarge(f"explain=true takes {MAX_EXPLAINED_CHIPS} chips at most. Send fewer.")
        reader = self._reader(model)
        chips = reader.read_all(uploads)
        if not explain and is_small(uploads):
            predictions = await self._small.submit(_Request(model, top, chips))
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

    async def _classify_batch(self, requests: list[_Request]) -> list[Outcome]:
        if all(request.model.preset.radar for request in requests):  # It is quicker than a thread.
            return _run(requests)
        return await asyncio.wrap_future(self._compute.submit(_run, requests))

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


def _run(requests: list[_Request]) -> list[Outcome]:
    """Classify the chips of several requests. A bad chip fails only its own request."""
    outcomes: list[Outcome] = []
    for (model, top), alike in groupby(requests, lambda request: request[:2]):
        while group := [_read(request.chips) for request in islice(alike, _GROUP)]:
            images = [image for read in group if isinstance(read, list) for image in read]
            answers = iter(model.predictions(model.features.transform(images), top))
            outcomes += (list(islice(answers, len(r))) if isinstance(r, list) else r for r in group)
    return outcomes


def _read(chips: Iterator[Chip]) -> list[Array] | Exception:
    try:
        return [chip.pixels for chip in chips]
    except Exception as error:
        return error
