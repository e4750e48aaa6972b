"""The support S: the samples, limited in number, of which the dictionary's atoms are made."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky

from sarstream.jit import njit
from sarstream.learning.dictionary.lasso import Matrix
from sarstream.learning.sampling import Indices, balanced_subset

Keys = NDArray[np.uint64]


def centre(X: Matrix) -> Matrix:
    return np.asarray(X.mean(axis=0, dtype=np.float64), X.dtype)


def pairwise_squared_distances(A: Matrix, B: Matrix) -> Matrix:
    """Return ‖a − b‖² in the arrays' own precision."""
    D = A @ B.T
    _add_norms(D, np.einsum("ij,ij->i", A, A), np.einsum("ij,ij->i", B, B))
    return D


@njit(nogil=True, cache=True, fastmath=True)
def _add_norms(D: Matrix, rows: Matrix, columns: Matrix) -> None:
    for i in range(len(rows)):
        for j in range(len(columns)):
            D[i, j] = max(rows[i] + columns[j] - D[i, j] - D[i, j], D.dtype.type(0))


def gaussian_kernel(distances: Matrix, gamma: float) -> Matrix:
    """Return exp(−γ·distances). It is at least e⁻³⁰, since subnormal numbers slow BLAS down."""
    kernel = distances * -gamma
    np.exp(np.maximum(kernel, -30, out=kernel), out=kernel)
    return kernel


def positions_in(keys: Keys, among: Keys) -> Indices:
    """Return the position of each key in `among`, or −1."""
    position = {key: i for i, key in enumerate(among.tolist())}
    return np.array([position.get(key, -1) for key in keys.tolist()], np.intp)


@dataclass(frozen=True)
class SupportSet:
    """The m support samples, and the distances to them from all n samples."""

    keys: Keys  # (n,): a hash of each sample, by which a later fit recognises it.
    members: Indices  # (m,): the indices of the support samples.
    distances: Matrix  # (n, m), squared
    spread: float  # The mean squared distance between two samples.
    largest_spread: float  # In any fit whose distances are reused. It sets their rounding error.

    @classmethod
    def choose(cls, X: Matrix, y: Indices, limit: int, earlier: Self | None) -> Self:
        """Choose up to `limit` samples, and reuse the distances of an `earlier` fit.

        They are chosen by hash, so that few members change when samples are added or removed.
        Duplicates are chosen last.
        """
        digests = b"".join(hashlib.sha256(row).digest()[:8] for row in np.ascontiguousarray(X))
        keys = np.frombuffer(digests, np.uint64)
        repeated = positions_in(keys, keys) != np.arange(len(keys))
        members = balanced_subset(y, keys >> 1 | repeated.astype(np.uint64) << 63, limit)
        X = X - centre(X)
        spread = 2 * float(np.einsum("ij,ij->i", X, X).mean())
        S = X if len(members) == len(X) else X[members]
        if earlier is None or earlier.largest_spread > 10 * spread:
            return cls(keys, members, pairwise_squared_distances(X, S), spread, spread)
        rows = positions_in(keys, earlier.keys)
        columns = positions_in(keys[members], earlier.keys[earlier.members])
        distances = earlier.distances.take(rows, axis=0).take(columns, axis=1)
        distances[rows < 0] = pairwise_squared_distances(X[rows < 0], S)
        distances[:, columns < 0] = pairwise_squared_distances(X, S[columns < 0])
        return cls(keys, members, distances, spread, max(spread, earlier.largest_spread))


class SpanProjector:
    """Least squares over the support's span, under a kernel that may be whitened.

    Whitening by ρ measures lengths in the metric (1 + ρ)(I + ρΦΦᵀ)⁻¹, which damps the directions
    in which all the samples vary most. With C = k(X, S), G = k(S, S) and H = (G + ρCᵀC) / (1 + ρ),
    an atom with coefficients u has the squared length uᵀHu, and the product k(x, S)u with x.
    """

    def __init__(self, support: SupportSet, gamma: float, rho: float) -> None:
        self.C = C = gaussian_kernel(support.distances, gamma)
        self.rho = rho
        # When every sample is in the support, C = G, and a factor G cancels from H⁻¹Cᵀ.
        self.whole = C.shape[0] == C.shape[1]
        if self.whole and not rho:
            return
        # Rounding can leave G with eigenvalues about this far below 0.
        jitter = 1000 * float(np.finfo(C.dtype).eps) * max(gamma * support.largest_spread, 1)
        if self.whole:
            H, ridge = C * rho, 1 + rho * jitter
        else:
            H, ridge = C[support.members].astype(np.float64), 1e-4 + jitter
            for rows in _blocks(len(C)) if rho else ():
                part = C[rows].astype(np.float64)
                H += rho * (part.T @ part)
        H[np.diag_indices_from(H)] += ridge
        self.L = cholesky(H.T, lower=True, overwrite_a=True, check_finite=False)

    def coefficients(self, T: Matrix) -> Matrix:
        """Return U = H⁻¹CᵀT (m, k): the atoms of the span that are nearest to Φ(X)T."""
        if self.whole and not self.rho:
            return T
        right = T if self.whole else self._tall_product(T)
        U: Matrix = cho_solve((self.L, True), right, check_finite=False)
        return (U * (1 + self.rho)).astype(T.dtype)

    def _tall_product(self, T: Matrix) -> Matrix:
        """Return CᵀT in double precision: H is too near singular for less."""
        batches = _blocks(len(T))
        total: Matrix = np.sum([self.C[r].T @ T[r].astype(np.float64) for r in batches], axis=0)
        return total


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + 2048) for start in range(0, count, 2048)]
