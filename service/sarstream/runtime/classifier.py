"""Classify a request's chips. Small requests that arrive together share one matrix product."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sarstream.formats import Scale
from sarstream.runtime import uploads
from sarstream.runtime.model import Model, Prediction
from sarstream.runtime.uploads import Upload

_CHUNK = 128  # chips of a large request, after which the next request has its turn


@dataclass(slots=True)
class _Job:
    vectors: list[NDArray[np.float32]]
    predictions: list[Prediction] | None = None


class Classifier:
    def __init__(self, compute: Executor) -> None:
        self._compute = compute
        self._waiting: dict[tuple[Model, int], list[_Job]] = {}

    async def classify(
        self, model: Model, chips: Sequence[Upload], scale: Scale | None = None, top: int = 5
    ) -> list[Prediction]:
        decoded = uploads.decode(chips, scale, radar=model.preset.radar, spacing=model.spacing)
        vectors = (model.describe([chip.pixels]) for chip in decoded)
        if not uploads.is_light(chips, radar=model.preset.radar):
            run, predictions = asyncio.get_running_loop().run_in_executor, []
            for _ in range(0, len(chips), _CHUNK):
                predictions += await run(self._compute, _next_chunk, model, vectors, top)
            return predictions
        # Each request decodes its own chips, so a bad one fails here and touches no other.
        job = _Job(list(vectors))
        self._waiting.setdefault((model, top), []).append(job)
        await asyncio.sleep(0)  # only requests that are ready now get a turn: nobody waits
        if job.predictions is None:
            _together(model, self._waiting.pop((model, top), [job]), top)
        return job.predictions or []


def _together(model: Model, jobs: list[_Job], top: int) -> None:
    predictions = iter(model.predictions(np.concatenate([v for j in jobs for v in j.vectors]), top))
    for job in jobs:
        job.predictions = list(islice(predictions, len(job.vectors)))


def _next_chunk(model: Model, vectors: Iterator[NDArray[np.float32]], top: int) -> list[Prediction]:
    return model.predictions(np.concatenate(list(islice(vectors, _CHUNK))), top)
