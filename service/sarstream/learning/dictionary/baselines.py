"""Sparse representation classification: the baselines of Sun et al. (2018).

Every training sample is an atom. A query is coded by the lasso, and goes to the class whose own
atoms leave the smallest residual. Memory grows with the square of the samples.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sarstream.learning.dictionary.lasso import Matrix, homotopy
from sarstream.learning.dictionary.support import gaussian, squared_distances


class SRC(ClassifierMixin, BaseEstimator):
    """SRC on the vectors themselves, centred and scaled to length 1. `lam` is λ in the lasso."""

    def __init__(self, lam: float = 0.01) -> None:
        self.lam = lam

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, self.atom_classes_ = np.unique(labels, return_inverse=True)
        self.centre_ = samples.mean(axis=0)
        self.atoms_ = samples - self.centre_
        self.gram_ = self._products(self.atoms_)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float64, reset=False) - self.centre_
        parts = (self._products(queries[rows]) for rows in gen_batches(len(queries), 256))
        labels: NDArray[Any] = self.classes_[[self._best(c) for part in parts for c in part]]
        return labels

    def _products(self, queries: Matrix) -> Matrix:
        products: Matrix = normalize(queries) @ normalize(self.atoms_).T
        return products

    def _best(self, c: Matrix) -> int:
        """Return the class with the least ‖x − Dδ(z)‖², where δ keeps one class's entries."""
        z = homotopy(self.gram_, c, float(self.lam))
        used = np.flatnonzero(z)
        if not len(used):
            return int(self.atom_classes_[c.argmax()])
        z, owners = z[used], self.atom_classes_[used]
        within = self.gram_[np.ix_(used, used)] * (owners == owners[:, None])
        return int(np.bincount(owners, z * (within @ z - 2 * c[used]), len(self.classes_)).argmin())


class KernelSRC(SRC):
    """SRC in a Gaussian kernel's space. `gamma` is as in `KernelDictionaryClassifier`."""

    def __init__(self, lam: float = 0.01, gamma: float = 1.0) -> None:
        self.lam = lam
        self.gamma = gamma

    def _products(self, queries: Matrix) -> Matrix:
        spread = 2 * float(np.vdot(self.atoms_, self.atoms_)) / len(self.atoms_)
        return gaussian(squared_distances(queries, self.atoms_), self.gamma / (spread or 1.0))
