"""Choose samples evenly from the classes, for subsets and for cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
FOLDS = 5


def rank_in_class(y: Indices, priority: NDArray[Any]) -> Indices:
    """Return each sample's position, from 0, when its class is sorted by `priority`."""
    order = np.argsort(priority)
    # NumPy sorts small integers by radix, so this is several times as fast as `lexsort`.
    order = order[np.argsort(y[order].astype(np.min_scalar_type(y.max())), kind="stable")]
    sizes = np.bincount(y)
    ranks = np.empty(len(y), np.intp)
    ranks[order] = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def balanced_subset(y: Indices, priority: NDArray[Any], count: int) -> Indices:
    """Return the sorted indices of at most `count` samples.

    The classes take turns to give a sample, and each gives its lowest `priority` first.
    """
    return np.sort(np.lexsort((y, rank_in_class(y, priority)))[:count])


def folds(y: Indices, ranks: Indices) -> Iterator[NDArray[np.bool_]]:
    """Yield a mask of the held-out samples for each fold that has any, given `rank_in_class`.

    The only sample of a class is never held out, so each fold learns every class.
    """
    numbers, can_hold_out = (ranks + y) % FOLDS, np.bincount(y)[y] > 1
    for number in np.unique(numbers[can_hold_out]):
        yield can_hold_out & (numbers == number)


def hashed(keys: NDArray[np.int64]) -> NDArray[np.float64]:
    """Hash integers to [0, 1), with the mixing function of SplitMix64."""
    x = keys.astype(np.uint64) + 0x9E3779B97F4A7C15
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return np.asarray((x >> 24) / 2**40)
