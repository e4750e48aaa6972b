"""The lasso on a Gram matrix: minimise zᵀQz − 2cᵀz + λ‖z‖₁ for each row c.

For a dictionary D and a signal x, Q = DᵀD and c = Dᵀx make this ‖x − Dz‖² + λ‖z‖₁. Only inner
products appear, so D and x may live in a kernel's space.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]


@njit(nogil=True, cache=True, fastmath=True)
def descend(Q: Matrix, C: Matrix, Z: Matrix, lam: float, tol: float, max_sweeps: int) -> None:
    """Improve the codes Z (n, k) in place by coordinate descent. No step raises the cost.

    The fast choice for a few hundred atoms. A row is done once a sweep moves no entry by more
    than `tol` times the largest.
    """
    k = len(Q)
    for i in range(len(C)):
        z, slack = Z[i], C[i].copy()
        for j in range(k):
            if z[j]:
                _subtract(slack, z[j], Q[j])
        for _ in range(max_sweeps):
            moved = largest = 0.0
            for j in range(k):
                pull, old = slack[j] + Q[j, j] * z[j], z[j]
                excess = abs(pull) - lam / 2
                z[j] = np.copysign(excess, pull) / Q[j, j] if excess > 0 and Q[j, j] > 0 else 0
                if z[j] != old:
                    _subtract(slack, z[j] - old, Q[j])
                    moved = max(moved, abs(z[j] - old))
                largest = max(largest, abs(z[j]))
            if moved <= tol * largest:
                break


@njit(nogil=True, cache=True, fastmath=True)
def homotopy(Q: Matrix, c: Matrix, lam: float) -> Matrix:
    """Return one exact code (k,), by following the solution from z = 0 as λ falls (LARS).

    The fast choice for thousands of atoms that resemble each other, of which few are used.
    """
    k = len(Q)
    z, slack = np.zeros(k), c.copy()
    active, barred = [int(np.argmax(np.abs(c)))], np.zeros(k, np.bool_)
    level = abs(c[active[0]])  # |slack| of each active atom; the path ends at λ/2
    if level <= lam / 2:
        return z
    barred[active[0]] = True
    L = np.zeros((32, 32))
    _extend_cholesky(L, Q, active, 0)
    for _ in range(8 * k):
        direction = _solve_cholesky(L, np.array([np.sign(slack[j]) for j in active]))
        drift = np.zeros(k)
        for place, j in enumerate(active):
            _subtract(drift, -direction[place], Q[j])

        step, joins, leaves = level - lam / 2, -1, -1
        for j in range(k):
            for sign in (1.0, -1.0):
                gap, closing = max(level - sign * slack[j], 0.0), 1 - sign * drift[j]
                if gap < step * closing and closing > 1e-9 and not barred[j]:
                    step, joins = gap / closing, j
        for place, j in enumerate(active):
            if z[j] * direction[place] < 0 and -z[j] / direction[place] < step:
                step, leaves = -z[j] / direction[place], place

        for place, j in enumerate(active):
            z[j] += step * direction[place]
        _subtract(slack, step, drift)
        level -= step
        if leaves >= 0:
            z[active.pop(leaves)] = 0
            barred[:] = False
            for place, j in enumerate(active):
                barred[j] = True
                if place >= leaves:
                    _extend_cholesky(L, Q, active, place)
        elif joins >= 0:
            if len(active) == len(L):
                full, L = L, np.zeros((2 * len(L), 2 * len(L)))
                L[: len(full), : len(full)] = full
            active.append(joins)
            barred[joins] = True
            if not _extend_cholesky(L, Q, active, len(active) - 1):
                active.pop()  # The active atoms already span it.
        else:
            break
    return z


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _subtract(vector: Matrix, factor: float, other: Matrix) -> None:
    for j in range(len(vector)):
        vector[j] -= factor * other[j]


@njit(nogil=True, cache=True, fastmath=True)
def _extend_cholesky(L: Matrix, Q: Matrix, active: list[int], row: int) -> bool:
    """Fill one row of the active atoms' Cholesky factor. Return if that atom is independent."""
    for column in range(row + 1):
        rest = Q[active[row], active[column]]
        for j in range(column):
            rest -= L[row, j] * L[column, j]
        L[row, column] = rest / L[column, column] if column < row else np.sqrt(max(rest, 1e-30))
    return bool(rest > 1e-10 * Q[active[row], active[row]])


@njit(nogil=True, cache=True, fastmath=True)
def _solve_cholesky(L: Matrix, x: Matrix) -> Matrix:
    """Overwrite x with (LLᵀ)⁻¹x."""
    for i in range(len(x)):
        rest = x[i]
        for j in range(i):
            rest -= L[i, j] * x[j]
        x[i] = rest / L[i, i]
    for i in range(len(x) - 1, -1, -1):
        x[i] /= L[i, i]
        _subtract(x[:i], x[i], L[i])
    return x
