"""Choose samples evenly from the classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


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
