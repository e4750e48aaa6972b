"""The lasso on a Gram matrix: minimise zᵀQz − 2cᵀz + λ‖z‖₁ for each row c.

For a dictionary D and a signal x, Q = DᵀD and c = Dᵀx make this ‖x − Dz‖² + λ‖z‖₁. Only inner
products appear, so D and x may live in a kernel's space.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit

Matrix = NDArray[np.floating[Any]]


@njit(nogil=True, cache=True, fastmath=True)
def lasso_by_descent(
    Q: Matrix, C: Matrix, Z: Matrix, lam: float, tol: float, max_sweeps: int
) -> None:
    """Improve the codes Z (n, k) in place by coordinate descent. No step raises the cost.

    This is fast for a few hundred atoms. A row is done once a sweep changes no entry by more
    than `tol` times the largest entry.
    """
    k = len(Q)
    for i in range(len(C)):
        z, residual = Z[i], C[i].copy()
        for j in range(k):
            if z[j]:
                _subtract(residual, z[j], Q[j])
        for _ in range(max_sweeps):
            moved = largest = 0.0
            for j in range(k):
                correlation, old = residual[j] + Q[j, j] * z[j], z[j]
                excess = abs(correlation) - lam / 2
                z[j] = (
                    np.copysign(excess, correlation) / Q[j, j] if excess > 0 and Q[j, j] > 0 else 0
                )
                if z[j] != old:
                    _subtract(residual, z[j] - old, Q[j])
                    moved = max(moved, abs(z[j] - old))
                largest = max(largest, abs(z[j]))
            if moved <= tol * largest:
                break


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _subtract(vector: Matrix, factor: float, other: Matrix) -> None:
    for j in range(len(vector)):
        vector[j] -= factor * other[j]
