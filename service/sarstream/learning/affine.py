"""Products with a model's rounded matrices: most of the work in classifying a chip.

BLAS does large batches. It rearranges the matrix at each call, which takes as long as multiplying
eight rows. So a small batch goes through a loop instead, which reads only the 8-bit matrix.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit
from sarstream.learning.distances import extend
from sarstream.products import ROWS, add_products

LARGE_BATCH = 32
TILE = 1024  # This many columns are summed together, so that they stay in the CPU's cache.


class AffineMap:
    """x ↦ (x @ matrix) · factors + bias, in float32. With `plus_square`, it also adds ‖x‖²."""

    def __init__(
        self, matrix: NDArray[Any], factors: NDArray[Any], bias: NDArray[Any], *, plus_square: bool
    ) -> None:
        self._matrix, self._plus_square = np.ascontiguousarray(matrix), plus_square
        self._factors, self._bias = (
            np.broadcast_to(row, matrix.shape[1]).astype(np.float32) for row in (factors, bias)
        )

    def __call__(self, X: NDArray[Any]) -> NDArray[np.float32]:
        X = np.ascontiguousarray(X, np.float32)
        if X.shape[1] != len(self._matrix):
            raise ValueError("The features do not fit this model.")
        if len(X) < LARGE_BATCH:
            return np.asarray(_map(X, self._matrix, self._factors, self._bias, self._plus_square))
        if self._plus_square:
            return np.asarray(extend(X) @ self._lifted)
        return np.asarray(X @ self._lifted[:-2] + self._bias)

    @cached_property
    def _lifted(self) -> NDArray[np.float32]:
        return np.vstack([self._matrix * self._factors, np.ones_like(self._bias), self._bias])


@njit(nogil=True, cache=True, fastmath=True)
def _map(
    X: NDArray[Any], matrix: NDArray[Any], factors: Any, bias: Any, plus_square: bool
) -> NDArray[np.float32]:
    out, whole = np.zeros((len(X), len(bias)), np.float32), len(X) - len(X) % ROWS
    for start in range(0, len(bias), TILE):
        terms, columns = (0, len(matrix)), (start, min(start + TILE, len(bias)))
        for first in range(0, whole, ROWS):
            add_products(out, X, matrix, first, ROWS, terms, columns)
        for first in range(whole, len(X)):
            add_products(out, X, matrix, first, 1, terms, columns)
    for i in range(len(X)):
        square = np.float32((X[i] * X[i]).sum() if plus_square else 0)
        for j in range(len(bias)):
            out[i, j] = out[i, j] * factors[j] + bias[j] + square
    return out
