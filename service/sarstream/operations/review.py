"""What an analyst looks at: why a chip got its label, and which stored labels look wrong."""

import base64
import heapq
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream import formats
from sarstream.errors import Conflict, TooLarge
from sarstream.formats import Scale
from sarstream.limits import MAX_EXPLAINED_CHIPS
from sarstream.operations import uploads
from sarstream.operations.uploads import Upload
from sarstream.operations.watcher import Served, Serving
from sarstream.runtime import stored
from sarstream.runtime.model import Model
from sarstream.store import feed, samples
from sarstream.store.samples import Match, Sample

NEAREST = 5
MAX_SUSPECTS = 5000


@dataclass
class Neighbour:
    id: int
    label: str
    distance: float


@dataclass
class Explanation:
    """Pictures are PNG files, as `data:` URLs."""

    image: str
    seen: str | None
    reconstruction: str | None
    nearest: list[Neighbour]


@dataclass(frozen=True, slots=True)
class Suspect(Sample):
    suspicion: float
    suggested: str


class Review:
    def __init__(self, serving: Serving) -> None:
        self._serving, self._database = serving, serving.database
        self._ranking = threading.Lock()
        self._ranked: tuple[int, list[tuple[float, int, str, str]]] = 0, []

    def explain(
        self, model: Model, chips: Sequence[Upload], scale: Scale | None
    ) -> list[Explanation]:
        if len(chips) > MAX_EXPLAINED_CHIPS:
            raise TooLarge(f"explain=true takes {MAX_EXPLAINED_CHIPS} chips at most. Send fewer.")
        decoded = uploads.decode(chips, scale, radar=model.preset.radar)
        return [self._explain(model, chip.pixels) for chip in decoded]

    def _explain(self, model: Model, pixels: NDArray[Any]) -> Explanation:
        [vector] = model.describe([pixels])
        distances = dict(model.nearest(vector, 2 * NEAREST))  # some may since have been deleted
        with self._database.read() as connection:
            near = samples.find(connection, Match(ids=list(distances)))
        nearest = sorted(
            (Neighbour(s.id, s.label, distances[s.id]) for s in near), key=lambda n: n.distance
        )
        pictures = model.reconstruction(vector)
        seen, rebuilt = map(picture_url, pictures) if pictures else (None, None)
        image = _url(formats.preview(pixels, radar=model.preset.radar))
        return Explanation(image, seen, rebuilt, nearest[:NEAREST])

    def suspects(self, latest: Served, offset: int, limit: int) -> tuple[list[Suspect], int]:
        """Return a page of the samples, the most suspect first, and how many are ranked."""
        with self._ranking:
            if self._ranked[0] != latest.version:
                self._ranked = latest.version, self._rank(latest.model)
            ranked = self._ranked[1]
        page = ranked[offset : offset + limit]
        with self._database.read() as connection:
            found = {s.id: s for s in samples.find(connection, Match(ids=[row[1] for row in page]))}
        return [
            Suspect(**asdict(found[id]), suspicion=score, suggested=suggested)
            for score, id, label, suggested in page
            if id in found and found[id].label == label
        ], len(ranked)

    def _rank(self, model: Model) -> list[tuple[float, int, str, str]]:
        now = self._serving.state
        fingerprint = stored.fingerprint(model.preset, now)
        if fingerprint != now.fingerprint:
            raise Conflict(
                "The model is being rebuilt. Ask again when GET /model has nothing pending."
            )
        rows: list[tuple[float, int, str, str]] = []
        with self._database.read() as connection:
            for ids, vectors, labels in feed.all_cached(connection, fingerprint):
                scores, suggested = model.suspicion(ids, vectors, labels)
                rows += zip(map(float, scores), ids, labels, suggested, strict=True)
        return heapq.nlargest(MAX_SUSPECTS, rows)

    def file(self, id: int) -> tuple[Sample, bytes]:
        with self._database.read() as connection:
            samples.get(connection, id)
            [found] = samples.with_files(connection, Match(ids=[id]))
        return found

    def image(self, id: int) -> bytes:
        sample, data = self.file(id)
        radar = self._serving.preset.radar
        return formats.preview(formats.decode(data, sample.scale, radar=radar).pixels, radar=radar)


def picture_url(picture: NDArray[Any]) -> str:
    return _url(formats.preview(np.maximum(picture, 0, dtype=np.float32), radar=False))


def _url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
