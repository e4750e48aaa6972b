"""Classify a request's chips. Small requests that arrive together are worked on together."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice

from sarstream.answers import Prediction
from sarstream.formats import Array, Chip, Scale
from sarstream.operations import uploads
from sarstream.operations.uploads import Upload
from sarstream.runtime.model import Model

# A large request holds this much at a time, after which the next request has its turn.
_CHUNK_CHIPS, _CHUNK_PIXELS = 256, 2**21


@dataclass(slots=True)
class _Job:
    images: list[Array]
    predictions: list[Prediction] | None = None


class Classifier:
    def __init__(self, compute: Executor) -> None:
        self._compute = compute
        self._waiting: dict[tuple[Model, int], list[_Job]] = {}

    async def classify(
        self, model: Model, chips: Sequence[Upload], scale: Scale | None = None, top: int = 5
    ) -> list[Prediction]:
        decoded = uploads.decode(chips, scale, radar=model.preset.radar, spacing=model.spacing)
        if not uploads.is_light(chips, radar=model.preset.radar):
            run = asyncio.get_running_loop().run_in_executor
            predictions: list[Prediction] = []
            while len(predictions) < len(chips):
                predictions += await run(self._compute, _next_chunk, model, decoded, top)
            return predictions
        # Each request decodes its own chips, so a bad one fails here and touches no other.
        job = _Job([chip.pixels for chip in decoded])
        if sum(image.size for image in job.images) > _CHUNK_PIXELS // 32:  # too large to queue
            return model.classify(job.images, top)
        self._waiting.setdefault((model, top), []).append(job)
        await asyncio.sleep(0)  # only requests that are ready now get a turn: nobody waits
        if job.predictions is None:
            _together(model, self._waiting.pop((model, top), [job]), top)
        return job.predictions or []


def _together(model: Model, jobs: list[_Job], top: int) -> None:
    predictions = iter(model.classify([image for job in jobs for image in job.images], top))
    for job in jobs:
        job.predictions = list(islice(predictions, len(job.images)))


def _next_chunk(model: Model, decoded: Iterator[Chip], top: int) -> list[Prediction]:
    images, pixels = [], 0
    for chip in islice(decoded, _CHUNK_CHIPS):
        images.append(chip.pixels)
        if (pixels := pixels + chip.pixels.size) >= _CHUNK_PIXELS:
            break
    return model.classify(images, top)
