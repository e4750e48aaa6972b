"""A learned kernel dictionary, and the codes from which learning one starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sarstream.learning.dictionary.lasso import Matrix, descend
from sarstream.learning.dictionary.support import Support, gaussian, locate


@dataclass(frozen=True)
class Dictionary:
    """k atoms D = Φ(S)U over m support samples, and the classifier M for K classes."""

    U: Matrix  # (m, k)
    gram: Matrix  # (k, k): DᵀD
    M: Matrix  # (k, K)
    gamma: float
    lam: float
    rescale: bool

    def products(self, distances: Matrix) -> Matrix:
        """Return Dᵀφ(x) as (n, k), from squared distances to the support (n, m)."""
        if distances.shape[1] != len(self.U):
            raise ValueError("There must be one distance for each support sample.")
        if self.rescale:
            least = distances.min(axis=1)
            return np.asarray(_rescaled_products(distances, least, self.U, self.gamma))
        return gaussian(distances, self.gamma) @ self.U

    def codes(self, products: Matrix) -> Matrix:
        """Return the z that minimises ‖φ(x) − Dz‖² + λ‖z‖₁, as (n, k)."""
        Z = np.zeros_like(products)
        descend(self.gram, products, Z, self.lam, 1e-4, 1000)
        return Z

    def scores(self, distances: Matrix) -> Matrix:
        """Return Mz as (n, K). Where z is empty, the products break the tie."""
        products = self.products(distances)
        return (self.codes(products) + 1e-6 * products) @ self.M

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        U, gram, M = arrays["U"], arrays["gram"], arrays["M"]
        if gram.shape != (U.shape[1],) * 2:  # The compiled loop checks no bounds.
            raise ValueError("The dictionary's arrays do not fit together.")
        return cls(U, gram, M, *(arrays[name].item() for name in ("gamma", "lam", "rescale")))


@njit(nogil=True, cache=True, fastmath=True)
def _rescaled_products(distances: Matrix, least: Matrix, U: Matrix, gamma: float) -> Matrix:
    """Sum over the few support samples that a narrow kernel leaves above 10⁻⁷ of the nearest."""
    products = np.zeros((len(distances), U.shape[1]), U.dtype)
    for i in range(len(distances)):
        reach = least[i] + 16 / gamma
        for j in range(distances.shape[1]):
            if distances[i, j] <= reach:
                kernel = U.dtype.type(np.exp(gamma * (least[i] - distances[i, j])))
                for atom in range(U.shape[1]):
                    products[i, atom] += kernel * U[j, atom]
    return products


class Coding(NamedTuple):
    """n samples' codes over k atoms."""

    support: Support
    labels: NDArray[Any]  # (n,)
    Z: Matrix  # (n, k)
    owners: NDArray[Any]  # (k,): the class from which each atom started.


def first_codes(
    support: Support, labels: NDArray[Any], share: int, earlier: Coding | None
) -> Coding:
    """Return codes over at most `share` atoms a class.

    A class keeps its `earlier` atoms while most of its samples are known, and its new samples take
    the code of their nearest known classmate. Any other class is split into clusters, an atom each.
    """
    if earlier is None:
        earlier = Coding(support, labels, support.distances[:, :0], labels[:0])
    was = locate(support.keys, earlier.support.keys)
    was[earlier.labels[was] != labels] = -1
    in_use = earlier.Z.any(axis=0)
    kept_rows, kept_atoms, clusters = [], [], []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        columns = np.flatnonzero(labels[support.members] == label)
        mates, distances = support.members[columns], support.distances[np.ix_(rows, columns)]
        atoms, known = np.flatnonzero((earlier.owners == label) & in_use), was[mates] >= 0
        if known.mean() > 0.5 and len(atoms) == min(share, len(mates)):
            nearest = mates[known][distances[:, known].argmin(axis=1)]
            was[rows] = np.where(was[rows] < 0, was[nearest], was[rows])
            kept_rows += rows.tolist()
            kept_atoms += atoms.tolist()
        else:
            seeds = np.unique(support.keys[mates], return_index=True)[1][:share]
            cluster = distances[:, seeds].argmin(axis=1)
            clusters += [rows[cluster == i] for i in np.unique(cluster)]

    Z = np.zeros((len(labels), len(kept_atoms) + len(clusters)), support.distances.dtype)
    Z[kept_rows, : len(kept_atoms)] = earlier.Z[was[kept_rows]][:, kept_atoms]
    for atom, rows in enumerate(clusters, len(kept_atoms)):
        Z[rows, atom] = 1
    owners = [*earlier.owners[kept_atoms], *(labels[rows[0]] for rows in clusters)]
    return Coding(support, labels, Z, np.array(owners, labels.dtype))
