"""Find the stored samples that are duplicates of a chip.

Features say which samples to look at first. Only the pixels can tell a duplicate from another
image of the same object.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from sarstream.errors import SarstreamError
from sarstream.features.duplicates import is_duplicate
from sarstream.formats import Array, ChipReader
from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.rounding import as_float32
from sarstream.runtime.model import Model
from sarstream.store import samples

MAX_COPIES = 256  # Of one chip.
MISSES = 2  # The search ends once this many of the nearest samples were no duplicates.
SAME_POINT = 0.03  # A model's points have a total variance of 1, and are rounded by about 0.01.


def nearest_ids(
    vectors: NDArray[Any], among: Iterable[tuple[Sequence[int], NDArray[Any]]]
) -> list[list[int]]:
    """Return the nearest samples to each feature vector, from chunks of (ids, vectors)."""
    ids, distances = np.empty((len(vectors), 0), np.int64), np.empty((len(vectors), 0))
    for more_ids, more in among:
        ids = np.hstack([ids, np.broadcast_to(more_ids, (len(vectors), len(more_ids)))])
        distances = np.hstack([distances, squared_distances(vectors, lift(as_float32(more)))])
        kept = distances.argpartition(min(MAX_COPIES, ids.shape[1] - 1), axis=1)[:, :MAX_COPIES]
        ids, distances = np.take_along_axis(ids, kept, 1), np.take_along_axis(distances, kept, 1)
    return list(np.take_along_axis(ids, distances.argsort(axis=1), 1).tolist())


def stored_pixels(connection: Connection, reader: ChipReader, id: int) -> Array | None:
    """Return None if the sample is gone, or does not suit the reader."""
    try:
        return reader.read_stored(samples.file(connection, id)).pixels
    except SarstreamError:
        return None


def copies_of(
    connection: Connection, reader: ChipReader, pixels: Array | None, nearest: Iterable[int]
) -> Iterator[int]:
    """Yield the duplicates of a chip, given the samples that are nearest to it, in order."""
    misses = 0
    for id in nearest:
        other = stored_pixels(connection, reader, id)
        if pixels is not None and other is not None and is_duplicate(pixels, other):
            yield id
        elif (misses := misses + 1) == MISSES:
            return


def has_learned(connection: Connection, model: Model, id: int, vector: NDArray[Any]) -> bool:
    """Tell whether a model has learned a duplicate of a stored sample."""
    nearest = dict(model.nearest(vector, MISSES))
    # This also finds a duplicate that was deleted.
    if min(nearest.values(), default=np.inf) < SAME_POINT:
        return True
    pixels = stored_pixels(connection, model.reader, id)
    return any(copies_of(connection, model.reader, pixels, nearest))
