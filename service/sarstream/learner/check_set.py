"""The check samples, as the learner holds them."""

from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances


class CheckSet:
    """Labels and feature vectors by sample id."""

    def __init__(self) -> None:
        self.labels: dict[int, str] = {}
        self.vectors: dict[int, NDArray[Any]] = {}
        self._table: tuple[NDArray[np.int64], NDArray[np.float32]] | None = None

    def put(self, id: int, label: str, vector: NDArray[Any]) -> None:
        self.labels[id], self.vectors[id], self._table = label, vector, None

    def remove(self, ids: Set[int]) -> None:
        for id in ids & self.labels.keys():
            del self.labels[id], self.vectors[id]
            self._table = None

    def nearest(self, vector: NDArray[Any]) -> list[int]:
        """Return the ids, in order of their distance from a feature vector."""
        if not self.vectors:
            return []
        if self._table is None:
            stacked = np.array(list(self.vectors.values()), np.float32)
            self._table = np.array(list(self.vectors)), lift(stacked)
        ids, lifted = self._table
        return list(ids[squared_distances(vector[None], lifted)[0].argsort()].tolist())
