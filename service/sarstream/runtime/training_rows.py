"""The table of rows that an engine learns from: the chips and their augmentations."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.duplicate_groups import duplicate_groups
from sarstream.learning.rounding import as_float32
from sarstream.learning.sampling import hashed, rank_in_class

SampleVectors = NDArray[np.float16]  # (rows, d): a chip's own vector, then those made from it.
MAX_ROWS = 256  # For one sample.
MAX_COMPARED = 7500  # Duplicates are sought for this many chips, and only they are held out.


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
        """Return the feature vectors of the rows at `index`, or of those `later` than them."""
        return vectors_at(self.vectors_by_id, self.keys[index], later)

    def unlabelled(self, count: int) -> list[SampleVectors]:
        """Return the own vectors of up to `count` pool chips that have no row here."""
        ids = np.setdiff1d(np.fromiter(self.pool, np.int64), self.ids)
        return [self.vectors_by_id[id][:1] for id in ids[hashed(ids).argsort()[:count]].tolist()]

    def select(self, mask: NDArray[np.bool_]) -> "TrainingRows":
        """Return some of the rows. Every class must keep at least one."""
        return replace(self, keys=self.keys[mask], y=self.y[mask])

    def detached(self) -> "TrainingRows":
        """Return the same rows, safe from later changes to the samples."""
        return replace(self, vectors_by_id=dict(self.vectors_by_id), pool=frozenset(self.pool))


def vectors_at(
    vectors_by_id: Mapping[int, SampleVectors], keys: NDArray[np.int64], later: int
) -> NDArray[np.float32]:
    """Return the row `later` places after each key's, or else its sample's last row."""
    places = (divmod(key, MAX_ROWS) for key in keys.tolist())
    samples = ((vectors_by_id[id], row + later) for id, row in places)
    return as_float32(
        np.array([rows[min(row, len(rows) - 1)] for rows, row in samples], np.float16)
    )
