"""The live samples, and the table of training rows that they make."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

VIEWS = 256  # The most rows that one sample can have: the chip, and its copies.


@dataclass(frozen=True)
class Rows:
    """One row for each chip and for each of its copies, in the order of their ids."""

    keys: NDArray[np.int64]  # id * VIEWS + view: rising, and the same for as long as a row lives.
    y: NDArray[np.intp]  # Indices into `classes`, each of which has a row.
    classes: tuple[str, ...]  # Sorted.
    described: Mapping[int, NDArray[np.float16]]

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        return self.keys // VIEWS

    @cached_property
    def original(self) -> NDArray[np.bool_]:
        """Which rows are the chips themselves."""
        return np.asarray(self.keys % VIEWS == 0)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """Chips in each class."""
        return np.bincount(self.y[self.original], minlength=len(self.classes))

    @cached_property
    def turn(self) -> NDArray[np.intp]:
        """Each row's place in a shuffle of its class, in which chips come before copies.

        Rows keep their order as others come and go, so a subset taken by turn changes little.
        """
        shuffled = scramble(self.keys) + ~self.original
        order = np.argsort(2.0 * self.y + shuffled)
        sizes = np.bincount(self.y)
        turn = np.empty(len(self), np.intp)
        turn[order] = np.arange(len(self)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return turn

    def spread(self, count: int) -> NDArray[np.intp]:
        """Return up to `count` chips' rows, shuffled, from all classes as equally as can be."""
        chips = np.flatnonzero(self.original)
        chosen = chips[np.argsort(self.turn[chips], kind="stable")[:count]]
        return chosen[np.argsort(scramble(~self.keys[chosen]))]

    def vectors(self, index: NDArray[Any]) -> NDArray[np.float32]:
        """Return the features of the rows at `index`."""
        keys = self.keys[index].tolist()
        return np.array([self.described[key // VIEWS][key % VIEWS] for key in keys], np.float32)

    def select(self, mask: NDArray[np.bool_]) -> "Rows":
        """Return some of the rows. Every class must keep one."""
        return replace(self, keys=self.keys[mask], y=self.y[mask])


class Samples:
    """Features and labels by id. The arrays are held as given, never copied."""

    def __init__(self, rows_per_class: int) -> None:
        self.rows_per_class = rows_per_class
        self.described: dict[int, NDArray[np.float16]] = {}
        self.labels: dict[int, str] = {}
        self.counts: Counter[str] = Counter()

    def add(self, sample: int, described: NDArray[np.float16], label: str) -> None:
        self.described[sample] = described
        self.labels[sample] = label
        self.counts[label] += 1

    def relabel(self, sample: int, label: str) -> None:
        self._leave_class(sample)
        self.labels[sample] = label
        self.counts[label] += 1

    def remove(self, sample: int) -> None:
        self._leave_class(sample)
        del self.described[sample], self.labels[sample]

    def _leave_class(self, sample: int) -> None:
        label = self.labels[sample]
        self.counts[label] -= 1
        if not self.counts[label]:
            del self.counts[label]

    def views(self, chips: int, classes: int) -> int:
        """Return how many rows each chip may have in a class of `chips`: itself, and copies.

        Beyond ten classes, they share the rows that ten may have.
        """
        return min(max(self.rows_per_class * 10 // max(classes, 10) // chips, 1), VIEWS)

    def rows(self) -> Rows:
        classes = tuple(sorted(self.counts))
        index = {label: k for k, label in enumerate(classes)}
        ids = np.fromiter(self.labels, np.int64)
        y = np.fromiter(map(index.__getitem__, self.labels.values()), np.intp)
        views = np.fromiter(map(len, self.described.values()), np.intp)
        allowed = np.array([self.views(self.counts[label], len(classes)) for label in classes])
        views = np.minimum(views, allowed[y])
        keys = np.repeat(ids * VIEWS - (np.cumsum(views) - views), views) + np.arange(views.sum())
        return Rows(keys, np.repeat(y, views), classes, self.described)


def scramble(keys: NDArray[np.int64]) -> NDArray[np.float64]:
    """Hash integers to [0, 1), by the finaliser of SplitMix64."""
    x = keys.astype(np.uint64) + 0x9E3779B97F4A7C15
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return np.asarray((x >> 24) / 2**40)
