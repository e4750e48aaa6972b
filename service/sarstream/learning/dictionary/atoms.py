"""A learned kernel dictionary, and the initial codes for learning one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit
from sarstream.learning.dictionary.lasso import Matrix, lasso_by_descent
from sarstream.learning.dictionary.support import SupportSet, gaussian_kernel, positions_in


@dataclass(frozen=True)
class KernelDictionary:
    """k atoms D = Φ(S)U over m support samples, and the classifier M for K classes."""

    U: Matrix  # (m, k)
    gram: Matrix  # (k, k): DᵀD
    M: Matrix  # (k, K)
    gamma: float
    lam: float
    rescale: bool

    def products(self, distances: Matrix) -> Matrix:
        """Return Dᵀφ(x) as (n, k), from squared distances to the support (n, m)."""
        distances = np.ascontiguousarray(distances[:, : len(self.U)])
        if distances.shape[1] != len(self.U):
            raise ValueError("There must be one distance for each support sample.")
        if self.rescale:
            least = distances.min(axis=1)
            return np.asarray(_rescaled_products(distances, least, self.U, self.gamma))
        return gaussian_kernel(distances, self.gamma) @ self.U

    def codes(self, products: Matrix) -> Matrix:
        """Return the z that minimises ‖φ(x) − Dz‖² + λ‖z‖₁, as (n, k)."""
        Z = np.zeros_like(products)
        lasso_by_descent(self.gram, products, Z, self.lam, 1e-4, 1000)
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
        if gram.shape != (U.shape[1],) * 2:  # The compiled loop does not check its indices.
            raise ValueError("The dictionary's arrays do not fit together.")
        return cls(U, gram, M, *(arrays[name].item() for name in ("gamma", "lam", "rescale")))


@njit(nogil=True, cache=True, fastmath=True)
def _rescaled_products(distances: Matrix, least: Matrix, U: Matrix, gamma: float) -> Matrix:
    """Divide each query's kernel values by its largest, and skip those that end below 10⁻⁷."""
    products = np.zeros((len(distances), U.shape[1]), U.dtype)
    for i in range(len(distances)):
        reach = least[i] + 16 / gamma
        for j in range(distances.shape[1]):
            if distances[i, j] <= reach:
                kernel = U.dtype.type(np.exp(gamma * (least[i] - distances[i, j])))
                for atom in range(U.shape[1]):
                    products[i, atom] += kernel * U[j, atom]
    return products


class TrainingCodes(NamedTuple):
    """The codes of n training samples over k atoms."""

    support: SupportSet
    labels: NDArray[Any]  # (n,)
    Z: Matrix  # (n, k)
    atom_classes: NDArray[Any]  # (k,): the class from which each atom started.


def initial_codes(
    support: SupportSet, labels: NDArray[Any], atoms_per_class: int, earlier: TrainingCodes | None
) -> TrainingCodes:
    """Return codes over at most `atoms_per_class` atoms for each class.

    A class keeps its `earlier` atoms if most of its samples were in the earlier fit. Its new
    samples then take the code of the nearest old sample in the class. Any other class is split
    into clusters, and each cluster starts one atom.
    """
    if earlier is None:
        earlier = TrainingCodes(support, labels, support.distances[:, :0], labels[:0])
    old_row = positions_in(support.keys, earlier.support.keys)
    old_row[earlier.labels[old_row] != labels] = -1
    in_use = earlier.Z.any(axis=0)
    kept_rows, kept_atoms, clusters = [], [], []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        columns = np.flatnonzero(labels[support.members] == label)
        class_support = support.members[columns]
        distances = support.distances[np.ix_(rows, columns)]
        atoms = np.flatnonzero((earlier.atom_classes == label) & in_use)
        known = old_row[class_support] >= 0
        if known.mean() > 0.5 and len(atoms) == min(atoms_per_class, len(class_support)):
            nearest = class_support[known][distances[:, known].argmin(axis=1)]
            old_row[rows] = np.where(old_row[rows] < 0, old_row[nearest], old_row[rows])
            kept_rows += rows.tolist()
            kept_atoms += atoms.tolist()
        else:
            seeds = np.unique(support.keys[class_support], return_index=True)[1][:atoms_per_class]
            cluster = distances[:, seeds].argmin(axis=1)
            clusters += [rows[cluster == i] for i in np.unique(cluster)]

    Z = np.zeros((len(labels), len(kept_atoms) + len(clusters)), support.distances.dtype)
    Z[kept_rows, : len(kept_atoms)] = earlier.Z[old_row[kept_rows]][:, kept_atoms]
    for atom, rows in enumerate(clusters, len(kept_atoms)):
        Z[rows, atom] = 1
    atom_classes = [*earlier.atom_classes[kept_atoms], *(labels[rows[0]] for rows in clusters)]
    return TrainingCodes(support, labels, Z, np.array(atom_classes, labels.dtype))
