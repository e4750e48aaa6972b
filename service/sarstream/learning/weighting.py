"""Scale the descriptions in a feature vector to their weights, and leave out the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit
from sarstream.learning.rounding import as_float32

SPREADS = 4.0  # A standardised feature is clipped this many standard deviations from its mean.


@dataclass(frozen=True)
class Weighting:
    """v ↦ (clip(v[columns], lows, highs) − lows) · scales, which is nonnegative as NMF needs."""

    dimension: int  # The length of v.
    columns: NDArray[np.intp]
    lows: NDArray[np.float32]
    highs: NDArray[np.float32]
    scales: NDArray[np.float32]

    @classmethod
    def unchanged(cls, dimension: int, columns: slice) -> Self:
        """Return the weighting that only picks these columns, which must be nonnegative."""
        index = np.arange(dimension)[columns]
        ones = np.ones(len(index), np.float32)
        return cls(dimension, index, 0 * ones, np.inf * ones, ones)

    @classmethod
    def fit(cls, vectors: NDArray[Any], parts: list[tuple[slice, bool, float]]) -> Self:
        """Give each part of `vectors` a total variance equal to its weight.

        A part is its columns, whether each of them is standardised by itself, and its weight.
        """
        found = []
        for columns, mixed_units, weight in parts:
            values = vectors[:, columns]
            # A feature that hardly varies holds rounding error, which must not be magnified.
            spreads = np.sqrt(values.var(axis=0) + 1e-6 * (np.square(values).mean(axis=0) + 1e-2))
            if mixed_units:
                lows, highs = values.mean(axis=0) + np.outer([-SPREADS, SPREADS], spreads)
                scales = np.sqrt(weight / len(spreads)) / spreads
            else:
                lows, highs = np.zeros_like(spreads), np.full_like(spreads, np.inf)
                scales = np.full_like(spreads, np.sqrt(weight) / np.linalg.norm(spreads))
            found.append((np.arange(columns.start, columns.stop), lows, highs, scales))
        index, *rest = map(np.concatenate, zip(*found, strict=True))
        return cls(vectors.shape[1], index, *np.array(rest, np.float32))

    def __call__(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        if vectors.shape[1] != self.dimension:
            raise ValueError("The features do not fit this model.")
        vectors = as_float32(vectors)
        return np.asarray(_weigh(vectors, self.columns, self.lows, self.highs, self.scales))

    def laid_out(self, weighted: NDArray[Any]) -> NDArray[np.float32]:
        """Put weighted features back in their columns, with zeros in those that were left out."""
        vectors = np.zeros((len(weighted), self.dimension), np.float32)
        vectors[:, self.columns] = weighted
        return vectors

    def is_close(self, other: "Weighting", vectors: NDArray[Any]) -> bool:
        """Tell whether the two place `vectors` alike, compared with how far apart those lie."""
        if not np.array_equal(self.columns, other.columns):
            return False
        weighted = self(vectors)
        moved = np.square(weighted - other(vectors)).sum(axis=1).mean()
        return bool(moved <= 0.05 * weighted.var(axis=0).sum())

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self | None:
        """Return None if `arrays` hold no weighting."""
        if "columns" not in arrays:
            return None
        dimension, columns = int(arrays["dimension"]), arrays["columns"]
        rest = [arrays[name] for name in ("lows", "highs", "scales")]
        # The compiled loop does not check its indices, so check them here.
        in_range = np.isin(columns, np.arange(dimension)).all()
        if not in_range or any(array.shape != columns.shape for array in rest):
            raise ValueError("The weights' arrays do not fit together.")
        return cls(dimension, columns, *rest)


@njit(nogil=True, cache=True)
def _weigh(
    vectors: NDArray[Any],
    columns: NDArray[Any],
    lows: NDArray[Any],
    highs: NDArray[Any],
    scales: NDArray[Any],
) -> NDArray[np.float32]:
    weighted = np.empty((len(vectors), len(columns)), np.float32)
    for i in range(len(vectors)):
        for k in range(len(columns)):
            value = min(max(vectors[i, np.uintp(columns[k])], lows[k]), highs[k])
            weighted[i, k] = (value - lows[k]) * scales[k]
    return weighted
