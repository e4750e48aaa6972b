"""Sparse representation classification: the baselines of Sun et al. (2018).

Every training sample is an atom. A query is coded by the lasso, and goes to the class whose own
atoms leave the smallest residual. Memory grows with the square of the samples.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import lars_path_gram
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sarstream.learning.dictionary.lasso import Matrix
from sarstream.learning.dictionary.support import gaussian_kernel, pairwise_squared_distances
from sarstream.learning.sampling import Indices

CANDIDATES = 64  # Atoms that join the lasso's working set at a time.


def lasso_by_lars(Q: Matrix, c: Matrix, lam: float) -> Matrix:
    """Return the z that minimises zᵀQz − 2cᵀz + λ‖z‖₁, for a Gram matrix Q of many atoms.

    scikit-learn's LARS copies its Gram matrix at each call, and a code uses only a few atoms. So
    it is given a working set, which grows until no other atom would lower the cost.
    """
    z, seen, working = np.zeros(len(c)), np.zeros(len(c), bool), np.empty(0, np.intp)
    while True:
        correlations = np.where(seen, 0, np.abs(c - z[working] @ Q[working]))
        joining = np.argsort(-correlations, kind="stable")[:CANDIDATES]
        joining = joining[correlations[joining] > lam / 2]
        if not len(joining):
            return z
        seen[joining] = True
        working = _without_duplicates(Q, np.concatenate([working, joining]))
        _, _, z[working] = lars_path_gram(
            c[working],
            Q[np.ix_(working, working)],
            n_samples=1,
            alpha_min=lam / 2,
            method="lasso",
            max_iter=10 * len(working),
            return_path=False,
        )


def _without_duplicates(Q: Matrix, atoms: Indices) -> Indices:
    """Keep the first of any atoms that are equal, since LARS stops early if it meets both."""
    gram = Q[np.ix_(atoms, atoms)]
    squares = gram.diagonal() + gram.diagonal()[:, None]
    equal = squares - 2 * gram <= 1e-9 * squares
    return np.asarray(atoms[~np.tril(equal, -1).any(axis=1)])


class SRC(ClassifierMixin, BaseEstimator):
    """Sparse representation classification, on vectors that are centred and scaled to length 1.

    Parameters
    ----------
    lam : float, default=0.01
        λ, the weight of the lasso's L1 penalty.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    atoms_ : ndarray of shape (n_samples, n_features)
        The training samples, minus their mean.

    Examples
    --------
    >>> from sarstream.learning import SRC
    >>> SRC().fit([[1, 0, 0], [0, 1, 0], [0, 0, 1]], list("abc")).predict([[0, 0.9, 0]]).tolist()
    ['b']
    """

    def __init__(self, lam: float = 0.01) -> None:
        self.lam = lam

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep X (n_samples, n_features) as the atoms, with their labels y (n_samples,)."""
        samples, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, self.atom_classes_ = np.unique(labels, return_inverse=True)
        self.centre_ = samples.mean(axis=0)
        self.atoms_ = samples - self.centre_
        self.gram_ = self._products(self.atoms_)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class (n_samples,) whose atoms reconstruct each sample best."""
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float64, reset=False) - self.centre_
        parts = (self._products(queries[rows]) for rows in gen_batches(len(queries), 256))
        labels: NDArray[Any] = self.classes_[[self._best_class(c) for part in parts for c in part]]
        return labels

    def _products(self, queries: Matrix) -> Matrix:
        products: Matrix = normalize(queries) @ normalize(self.atoms_).T
        return products

    def _best_class(self, c: Matrix) -> int:
        """Return the class with the least ‖x − Dδ(z)‖², where δ keeps one class's entries."""
        z = lasso_by_lars(self.gram_, c, float(self.lam))
        used = np.flatnonzero(z)
        if not len(used):
            return int(self.atom_classes_[c.argmax()])
        z, atom_classes = z[used], self.atom_classes_[used]
        within = self.gram_[np.ix_(used, used)] * (atom_classes == atom_classes[:, None])
        return int(
            np.bincount(atom_classes, z * (within @ z - 2 * c[used]), len(self.classes_)).argmin()
        )


class KernelSRC(SRC):
    """Sparse representation classification in a Gaussian kernel's space.

    Parameters
    ----------
    lam : float, default=0.01
        λ, the weight of the lasso's L1 penalty.
    gamma : float, default=1.0
        The kernel is exp(−gamma·‖x − x'‖² / s), where s is the samples' mean squared distance.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    atoms_ : ndarray of shape (n_samples, n_features)
        The training samples, minus their mean.

    Examples
    --------
    >>> from sarstream.learning import KernelSRC
    >>> KernelSRC().fit([[0.0], [1.0], [2.0]], list("abc")).predict([[1.1]]).tolist()
    ['b']
    """

    def __init__(self, lam: float = 0.01, gamma: float = 1.0) -> None:
        self.lam = lam
        self.gamma = gamma

    def _products(self, queries: Matrix) -> Matrix:
        spread = 2 * float(np.vdot(self.atoms_, self.atoms_)) / len(self.atoms_)
        return gaussian_kernel(
            pairwise_squared_distances(queries, self.atoms_), self.gamma / (spread or 1.0)
        )
