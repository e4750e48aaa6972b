"""The samples that a trainer holds, and which rows each of them gets."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sarstream.runtime.other_ground import GROUND_CHIPS
from sarstream.runtime.training_rows import MAX_ROWS, SampleVectors, TrainingRows

MAX_POOLED, POOL_ROWS = 10_000, 3  # About this many pool chips get this many rows.

ReadPixels = Callable[[list[int]], Iterable[tuple[int, NDArray[Any]]]]


class TrainingSet:
    """Feature vectors and labels by sample id.

    A sample's rows are its own vector, then its augmentations', then those on other ground. The
    larger its class, the fewer it needs.
    """

    def __init__(self, rows_per_class: int, dimension: int, features: Any) -> None:
        self.rows_per_class, self.dimension, self._features = rows_per_class, dimension, features
        self.vectors: dict[int, SampleVectors] = {}  # Without the rows on other ground.
        self._on_other_ground: dict[int, SampleVectors] = {}  # Only some samples have these.
        self._draws: dict[int, float] = {}  # In the order of `vectors`.
        self.labels: dict[int, str] = {}
        self.pool: set[int] = set()  # The samples without a label.
        self.counts: Counter[str] = Counter()
        self.revision = 0  # It rises with every change.
        self._augmented = 0  # The revision that `augment` has seen.

    def add(self, sample: int, vectors: SampleVectors, label: str | None) -> None:
        self._put(sample, vectors)
        self._draws[sample] = _draw(vectors)
        self.revision += 1
        if label is None:
            self.pool.add(sample)
        else:
            self.labels[sample] = label
            self.counts[label] += 1

    def remove(self, sample: int) -> SampleVectors:
        self.revision += 1
        self.pool.discard(sample)
        del self._draws[sample]
        if (label := self.labels.pop(sample, None)) is not None:
            self.counts[label] -= 1
            if not self.counts[label]:
                del self.counts[label]
        own, others = self.vectors.pop(sample), self._on_other_ground.pop(sample, None)
        return own if others is None else np.vstack([own, others])

    def describer(
        self, coming: Sequence[str | None]
    ) -> Callable[[NDArray[Any], str | None], SampleVectors]:
        """Return a function that gives a chip its rows, if samples with these labels are coming."""
        sizes = self._sizes() + Counter(coming)

        def describe(pixels: NDArray[Any], label: str | None) -> SampleVectors:
            own = self._features.transform([pixels]).astype(np.float16)
            rows, on_other_ground = self._wanted(sizes, [label], np.array([_draw(own)]))
            return self._extended(pixels, own, rows[0], on_other_ground[0])

        return describe

    def augment(self, read: ReadPixels) -> None:
        """Give each sample just the rows that it needs now. `read` yields pixels by sample id."""
        if self._augmented == self.revision:
            return
        self._augmented, ids = self.revision, np.fromiter(self.vectors, np.int64)
        draws = np.fromiter(self._draws.values(), float)
        rows, ground = self._wanted(self._sizes(), map(self.labels.get, self.vectors), draws)
        held = np.fromiter(map(len, self.vectors.values()), np.intp)
        has_ground = np.isin(ids, list(self._on_other_ground))
        for id, count in zip(ids[held > rows].tolist(), rows[held > rows], strict=True):
            self.vectors[id] = self.vectors[id][:count].copy()
        for id in ids[has_ground & ~ground].tolist():
            del self._on_other_ground[id]
        lacking = np.flatnonzero((held < rows) | (ground & ~has_ground))
        places = dict(zip(ids[lacking].tolist(), lacking, strict=True))
        for id, pixels in read(list(places)):
            own, k = self.vectors[id][:1], places[id]
            self._put(id, self._extended(pixels, own, rows[k], ground[k]))

    def rows(self, inferred: Mapping[int, str] | None = None) -> TrainingRows:
        """Return the rows of the labelled samples, and of pool samples under `inferred` labels."""
        rows = self._table({**self.labels, **inferred} if inferred else self.labels, self.vectors)
        allowed = self._rows_per_chip(rows.counts, len(rows.classes))
        return rows.select(rows.keys % MAX_ROWS < allowed[rows.y])

    def rows_on_other_ground(self) -> TrainingRows | None:
        """Return such rows for up to `GROUND_CHIPS` labelled samples, if any sample has them.

        A class in which no sample has them is given its ordinary rows.
        """
        vectors = {id: rows for id, rows in self._on_other_ground.items() if id in self.labels}
        if not vectors:
            return None
        if lacking := self.counts.keys() - map(self.labels.get, vectors):
            vectors |= {id: self.vectors[id] for id in self.labels if self.labels[id] in lacking}
        rows = self._table({id: self.labels[id] for id in vectors}, vectors)
        drawn = rows.ids[rows.balanced_chips(max(GROUND_CHIPS, len(rows.classes)))]
        return replace(rows.select(np.isin(rows.ids, drawn)), on_other_ground=True)

    def _put(self, sample: int, vectors: SampleVectors) -> None:
        column = self._features.ground_column
        if column is not None and vectors[-1, column]:
            parts = np.split(vectors, [vectors[:, column].argmax()])
            # A view would keep both parts in memory for as long as one is needed.
            vectors, self._on_other_ground[sample] = map(np.copy, parts)
        self.vectors[sample] = vectors

    def _sizes(self) -> Counter[str | None]:
        """Return the number of samples in each class, and in the pool under None."""
        return Counter(dict([*self.counts.items(), (None, len(self.pool))]))

    def _wanted(
        self, sizes: Counter[str | None], labels: Iterable[str | None], draws: NDArray[Any]
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return how many ordinary rows some samples need, and which need more on other ground."""
        index = {label: k for k, label in enumerate(sizes)}
        y = np.fromiter(map(index.__getitem__, labels), np.intp)
        size, pooled = np.array(list(sizes.values()))[y], y == index.get(None, -1)
        classes = len(sizes.keys() - {None})
        in_pool = np.where(draws * size < MAX_POOLED, POOL_ROWS, 1)
        rows = np.where(pooled, in_pool, self._rows_per_chip(size, classes))
        ground = ~pooled & (draws * size < GROUND_CHIPS / max(classes, 10))
        has_ground = self._features.ground_column is not None
        return np.minimum(rows, 1 + self._features.augmentations), ground & has_ground

    def _rows_per_chip(self, chips: NDArray[Any], classes: int) -> NDArray[np.intp]:
        """Return how many rows a chip may have, itself included, in a class of `chips` chips.

        With more than ten classes, all of them share the rows that ten classes may have.
        """
        return np.asarray(self.rows_per_class * 10 // max(classes, 10) // chips).clip(1, MAX_ROWS)

    def _extended(
        self, pixels: NDArray[Any], own: SampleVectors, rows: int, on_other_ground: bool
    ) -> SampleVectors:
        parts = [own]
        if rows > 1:
            parts.append(self._features.augment(pixels, rows - 1, own))
        if on_other_ground:
            parts.append(self._features.on_other_ground(pixels, own))
        return np.concatenate(parts, dtype=np.float16)

    def _table(
        self, labels: Mapping[int, str], vectors: Mapping[int, SampleVectors]
    ) -> TrainingRows:
        classes = tuple(sorted(self.counts))
        index = {label: k for k, label in enumerate(classes)}
        ids = np.fromiter(labels, np.int64)
        y = np.fromiter(map(index.__getitem__, labels.values()), np.intp)
        sizes = np.fromiter(map(len, map(vectors.__getitem__, labels)), np.intp)
        order = np.argsort(ids, kind="stable")
        ids, y, sizes = ids[order], y[order], sizes[order]
        starts = np.cumsum(sizes) - sizes
        keys = np.repeat(ids * MAX_ROWS - starts, sizes) + np.arange(sizes.sum())
        signature = self._features.signature
        return TrainingRows(keys, np.repeat(y, sizes), classes, vectors, signature, self.pool)


def _draw(vectors: SampleVectors) -> float:
    """Return a number from 0 to 1 that is random, but always the same for one chip."""
    return crc32(vectors[0].tobytes()) / 2**32
