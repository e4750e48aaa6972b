"""The inner loop of the matrix products for which BLAS is slow: few rows, 8 bits, or a band."""

from typing import Any

import numpy as np

from sarstream.jit import njit

ROWS = 4  # This many rows of a product are best summed together.


@njit(fastmath=True, inline="always")
def add_products(out: Any, X: Any, Y: Any, first: int, rows: int, terms: Any, columns: Any) -> None:
    """Add X[:, terms] @ Y[terms] to some rows and columns of `out`, four terms at a time.

    `terms` and `columns` are each a start and a stop. `rows` must be a constant.
    """
    w, last = np.empty((rows, 4), np.float32), terms[1] - 1
    for k in range(terms[0], terms[1], 4):
        for p in range(rows):
            for q in range(4):
                w[p, q] = X[np.uintp(first + p), np.uintp(min(k + q, last))] * (k + q <= last)
        k0, k1 = np.uintp(k), np.uintp(min(k + 1, last))
        k2, k3 = np.uintp(min(k + 2, last)), np.uintp(min(k + 3, last))
        for column in range(columns[1] - columns[0]):
            j = np.uintp(columns[0] + column)
            a, b = np.float32(Y[k0, j]), np.float32(Y[k1, j])
            c, d = np.float32(Y[k2, j]), np.float32(Y[k3, j])
            for p in range(rows):
                out[first + p, j] += w[p, 0] * a + w[p, 1] * b + w[p, 2] * c + w[p, 3] * d
