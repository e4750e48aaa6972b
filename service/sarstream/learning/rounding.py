"""Hold numbers in fewer bits, so that models and samples take less memory and disk."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Precision = type[np.int8] | type[np.int16]
_AS_FLOAT32 = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def quantise(rows: NDArray[Any], precision: Precision) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Return whole numbers (n, d) and a step for each row (n, 1), whose product is near `rows`."""
    largest = np.abs(rows).max(axis=1, keepdims=True, initial=1e-30)
    steps = (largest / np.iinfo(precision).max).astype(np.float32)
    return np.rint(rows / steps).astype(precision), steps


def as_float32(vectors: NDArray[Any]) -> NDArray[np.float32]:
    """For float16, a table is several times as fast as NumPy's own conversion."""
    if vectors.dtype == np.float16:
        return _AS_FLOAT32.take(vectors.view(np.uint16), mode="wrap")
    return np.ascontiguousarray(vectors, np.float32)
