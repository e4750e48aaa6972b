"""A trainer's unlabelled chips. Nothing is computed for them until it is asked for."""

from collections.abc import Collection, Mapping
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from sarstream.runtime.model import Model
from sarstream.runtime.pool_graph import PoolGraph
from sarstream.runtime.pool_labels import Metric, PoolLabels
from sarstream.runtime.training_set import TrainingSet

NEIGHBOURS = 6


class Suggestion(TypedDict):
    id: int
    suggested: str | None
    neighbours: list[tuple[int, float]]


class Pool:
    def __init__(self, samples: TrainingSet, features: Any) -> None:
        first = next(iter(features.layout.values()), None)
        self._samples = samples
        self._graph = PoolGraph(samples, first.columns if first else slice(None))
        self._labels: tuple[int, PoolLabels] | None = None  # With the samples' revision.
        self.model: Model | None = None  # The trainer's latest.

    @property
    def inferred(self) -> Mapping[int, str]:
        return self._current().inferred if self._samples.pool else {}

    def mark_inferred(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return sample ids as `References` holds them."""
        if not self.inferred:
            return ids
        sources = self._current().sources()
        return np.array(
            [~sources.get(id, id) if id in self.inferred else id for id in ids.tolist()]
        )

    def suggest(self, count: int, skipped: Collection[int]) -> list[Suggestion]:
        ids = self._current().to_ask(count, skipped) if self._samples.pool else []
        return [
            Suggestion(
                id=id,
                suggested=self.inferred.get(id, said),
                neighbours=self._graph.nearest(id)[:NEIGHBOURS],
            )
            for id, said in zip(ids, self._classified(ids), strict=True)
        ]

    def _classified(self, ids: list[int]) -> list[str | None]:
        """Return the model's label for each chip that it knows, if that class still exists."""
        if self.model is None:
            return [None] * len(ids)
        answers = self.model.predictions(self._graph.vectors(np.array(ids)), top=1)
        known = self._samples.counts
        return [a["label"] if a["label"] in known and not a["unknown"] else None for a in answers]

    def _current(self) -> PoolLabels:
        if self._labels is None or self._labels[0] != self._samples.revision:
            self._graph.update()
            model = self.model
            metric = Metric(model.embedding, model.scorer.gamma) if model else None
            self._labels = self._samples.revision, PoolLabels(self._samples, self._graph, metric)
        return self._labels[1]
