"""Classify a request's chips. Small requests that arrive together are classified as one batch."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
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

_MAX_QUEUED_PIXELS = 2**16  # For one request.


@dataclass(slots=True)
class _Job:
    images: list[Array]
    predictions: list[Prediction] | None = None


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
        self._waiting: dict[tuple[Model, int], list[_Job]] = {}

    async def classify(
        self, loaded: LoadedVersion, uploads: Sequence[Upload], top: int, *, explain: bool = False
    ) -> Classified:
        version, model, _ = loaded
        if explain and len(uploads) > MAX_EXPLAINED_CHIPS:
            raise TooLarge(f"explain=true takes {MAX_EXPLAINED_CHIPS} chips at most. Send fewer.")
        reader = self._reader(model)
        chips = reader.read_all(uploads)
        if not explain and is_small(uploads, radar=model.preset.radar):
            # Each request reads its own chips first, so a bad chip cannot fail another request.
            predictions = await self._in_shared_batch(model, [chip.pixels for chip in chips], top)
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
        self, model: Model, images: list[Array], top: int
    ) -> list[Prediction]:
        job = _Job(images)
        if sum(image.size for image in images) > _MAX_QUEUED_PIXELS:
            _run_jobs(model, [job], top)
        else:
            (waiting := self._waiting.setdefault((model, top), [])).append(job)
            await let_others_join(waiting)
            if job.predictions is None:
                _run_jobs(model, self._waiting.pop((model, top), [job]), top)
        return job.predictions or []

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


def _run_jobs(model: Model, jobs: list[_Job], top: int) -> None:
    vectors = model.features.transform([image for job in jobs for image in job.images])
    predictions = iter(model.predictions(vectors, top))
    for job in jobs:
        job.predictions = list(islice(predictions, len(job.images)))
