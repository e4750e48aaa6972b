"""The samples that a trainer holds, and the table of training rows that is made from them."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.features.base import StatelessTransformer
from sarstream.learning.duplicate_groups import duplicate_groups
from sarstream.learning.sampling import hashed, rank_in_class

# (rows, d): a chip's own feature vector, then its augmentations', then those on other ground.
SampleVectors = NDArray[np.float16]
MAX_ROWS = 256  # For one sample.
FEW_CHIPS = 30  # A class with fewer chips than this cannot be relied on.
MAX_COMPARED = 7500  # Duplicates are sought for this many chips, and only they are held out.
_AS_FLOAT32 = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)  # Beats a cast.


@dataclass(frozen=True)
class TrainingRows:
    """One row for each chip and for each of its augmentations, in the order of their ids."""

    keys: NDArray[np.int64]  # id * MAX_ROWS + the row's number. A row's key never changes.
    y: NDArray[np.intp]  # Indices into `classes`, each of which has a row.
    classes: tuple[str, ...]  # Sorted.
    vectors_by_id: Mapping[int, SampleVectors]
    signature: slice  # The columns by which near duplicates are recognised, if any.
    pool: Set[int] = frozenset()  # The ids of the samples without a label.
    on_other_ground: bool = False  # If so, a chip's first changed ground stands in for the chip.

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        return self.keys // MAX_ROWS

    @cached_property
    def original(self) -> NDArray[np.bool_]:
        """Which rows are chips, and not augmentations."""
        return np.asarray(self.keys % MAX_ROWS == 0)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of chips in each class."""
        return np.bincount(self.y[self.original], minlength=len(self.classes))

    @cached_property
    def random_rank(self) -> NDArray[np.intp]:
        """Each row's position in a shuffle of its class, with chips before augmentations.

        The shuffle is by hash. So rows keep their order when others are added or removed, and a
        subset that is chosen by rank changes little.
        """
        return rank_in_class(self.y, hashed(self.keys) + ~self.original)

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        """A number for each row, which a chip shares with its augmentations and near duplicates."""
        if self.signature.start == self.signature.stop:
            return self.ids
        ids, compared = self.ids[self.original], np.zeros(len(self), bool)
        compared[self.balanced_chips(MAX_COMPARED)] = True
        signatures = [self.vectors_by_id[id][0, self.signature] for id in ids.tolist()]
        found = duplicate_groups(
            np.array(signatures).astype(np.float32), self.y[self.original], compared[self.original]
        )
        return np.asarray(found[self.original.cumsum() - 1], np.int64)

    def balanced_chips(self, count: int) -> NDArray[np.intp]:
        """Return the rows of up to `count` chips, shuffled, and drawn evenly from the classes."""
        return self._drawn(np.flatnonzero(self.original), count)

    def distinct_chips(self, count: int = MAX_COMPARED) -> NDArray[np.intp]:
        """Do the same, with at most one chip from each group of near duplicates."""
        chips = self.balanced_chips(MAX_COMPARED)
        return self._drawn(chips[np.unique(self.groups[chips], return_index=True)[1]], count)

    def _drawn(self, chips: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        chosen = chips[np.argsort(self.random_rank[chips], kind="stable")[:count]]
        return chosen[np.argsort(hashed(~self.keys[chosen]))]

    def vectors(self, index: NDArray[Any], later: int = 0) -> NDArray[np.float32]:
        """Return the feature vectors of the rows at `index`.

        With `later`, return the row of the same sample that comes so many places later, or else
        its last row.
        """
        places = (divmod(key, MAX_ROWS) for key in self.keys[index].tolist())
        samples = ((self.vectors_by_id[id], row + later) for id, row in places)
        found = np.array([rows[min(row, len(rows) - 1)] for rows, row in samples], np.float16)
        return _AS_FLOAT32.take(found.view(np.uint16), mode="wrap")

    def unlabelled(self, count: int) -> list[SampleVectors]:
        """Return the own vectors of up to `count` pool chips that have no row here."""
        ids = np.setdiff1d(np.fromiter(self.pool, np.int64), self.ids)
        return [self.vectors_by_id[id][:1] for id in ids[hashed(ids).argsort()[:count]].tolist()]

    def select(self, mask: NDArray[np.bool_]) -> "TrainingRows":
        """Return some of the rows. Every class must keep at least one."""
        return replace(self, keys=self.keys[mask], y=self.y[mask])


class TrainingSet:
    """Feature vectors and labels by sample id. The arrays are held as given, without copying."""

    def __init__(self, rows_per_class: int, dimension: int, features: StatelessTransformer) -> None:
        self.rows_per_class, self.dimension = rows_per_class, dimension
        self._signature, self._ground_column = features.signature, features.ground_column
        self.vectors: dict[int, SampleVectors] = {}  # Without the rows on other ground.
        self._on_other_ground: dict[int, SampleVectors] = {}  # Only some samples have these.
        self.labels: dict[int, str] = {}
        self.pool: set[int] = set()  # The samples without a label.
        self.counts: Counter[str] = Counter()
        self.revision = 0  # It rises with every change.

    def add(self, sample: int, vectors: SampleVectors, label: str | None) -> None:
        if self._ground_column is not None and vectors[-1, self._ground_column]:
            first = vectors[:, self._ground_column].argmax()
            vectors, self._on_other_ground[sample] = vectors[:first], vectors[first:]
        self.vectors[sample] = vectors
        self.revision += 1
        if label is None:
            self.pool.add(sample)
        else:
            self.labels[sample] = label
            self.counts[label] += 1

    def remove(self, sample: int) -> SampleVectors:
        self.revision += 1
        self.pool.discard(sample)
        if (label := self.labels.pop(sample, None)) is not None:
            self.counts[label] -= 1
            if not self.counts[label]:
                del self.counts[label]
        own, others = self.vectors.pop(sample), self._on_other_ground.pop(sample, None)
        return own if others is None else np.vstack([own, others])

    def rows_per_chip(self, chips: int, classes: int) -> int:
        """Return how many rows a chip may have, itself included, in a class of `chips` chips.

        With more than ten classes, all of them share the rows that ten classes may have.
        """
        return min(max(self.rows_per_class * 10 // max(classes, 10) // chips, 1), MAX_ROWS)

    def rows(self, inferred: Mapping[int, str] | None = None) -> TrainingRows:
        """Return the rows of the labelled samples, and of pool samples under `inferred` labels."""
        return self._table({**self.labels, **inferred} if inferred else self.labels, self.vectors)

    def rows_on_other_ground(self, chips: int) -> TrainingRows | None:
        """Return such rows for up to `chips` labelled samples, if any sample has them.

        A class in which no sample has them is given its ordinary rows.
        """
        vectors = {id: rows for id, rows in self._on_other_ground.items() if id in self.labels}
        if not vectors:
            return None
        if lacking := self.counts.keys() - map(self.labels.get, vectors):
            vectors |= {id: self.vectors[id] for id in self.labels if self.labels[id] in lacking}
        rows = self._table({id: self.labels[id] for id in vectors}, vectors)
        drawn = rows.ids[rows.balanced_chips(max(chips, len(rows.classes)))]
        return replace(rows.select(np.isin(rows.ids, drawn)), on_other_ground=True)

    def _table(
        self, labels: Mapping[int, str], vectors: Mapping[int, SampleVectors]
    ) -> TrainingRows:
        classes = tuple(sorted(self.counts))
        index = {label: k for k, label in enumerate(classes)}
        ids = np.fromiter(labels, np.int64)
        y = np.fromiter(map(index.__getitem__, labels.values()), np.intp)
        sizes = np.fromiter(map(len, map(vectors.__getitem__, labels)), np.intp)
        if vectors is self.vectors:
            allowed = [self.rows_per_chip(size, len(classes)) for size in np.bincount(y)]
            sizes = np.minimum(sizes, np.array(allowed)[y])
        order = np.argsort(ids, kind="stable")
        ids, y, sizes = ids[order], y[order], sizes[order]
        starts = np.cumsum(sizes) - sizes
        keys = np.repeat(ids * MAX_ROWS - starts, sizes) + np.arange(sizes.sum())
        return TrainingRows(keys, np.repeat(y, sizes), classes, vectors, self._signature, self.pool)
