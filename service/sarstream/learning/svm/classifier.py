"""An RBF support vector machine that libsvm trains and float32 matrix products evaluate."""

from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.svm.one_vs_one import Pairs

BLOCK = 128  # Samples whose kernel values are held at a time.


class RbfSVM(ClassifierMixin, BaseEstimator):
    """The one-against-one classifier of `sklearn.svm.SVC`, faster to train and to ask.

    Parameters
    ----------
    C : the cost of a margin violation.
    gamma : γ in exp(−γ‖x − y‖²), or "scale" for 1 / (n_features · X.var()).
    tol : how far inside the margin a sample may lie without being a support vector.

    Attributes
    ----------
    classes_ : the labels, sorted.
    support_ : the support vectors' indices in the training set, class by class.

    Examples
    --------
    >>> RbfSVM().fit([[0, 0], [1, 1]], ["BMP2", "T72"]).predict([[0.9, 0.8]]).tolist()
    ['T72']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "gamma": [Interval(Real, 0, None, closed="neither"), StrOptions({"scale"})],
        "tol": [Interval(Real, 0, 1, closed="neither")],
    }

    def __init__(self, C: float = 1.0, *, gamma: float | str = "scale", tol: float = 1e-3) -> None:
        self.C = C
        self.gamma = gamma
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        data, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The samples are all of one class. An SVM needs two classes or more.")
        gamma = 1 / (data.shape[1] * data.var() or 1) if self.gamma == "scale" else self.gamma
        # Distances keep their precision in float32 only near the origin.
        self.centre_ = data.mean(axis=0)
        points, keys = (data - self.centre_).astype(np.float32), np.arange(len(data))
        groups = {k: np.flatnonzero(codes == k) for k in range(len(self.classes_))}
        pairs = Pairs(self.C, float(gamma), self.tol).updated(points, keys, groups)
        self.machine_, self.support_ = pairs.machine(keys)
        self.lifted_ = lift(points[self.support_])
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class that wins most pairs, and the first of them in a tie, as libsvm does."""
        votes = self._by_block(X, lambda d: (self.machine_.decisions(d) > 0).sum(axis=2))
        return np.asarray(self.classes_[votes.argmax(axis=1)])

    def decision_function(self, X: ArrayLike) -> NDArray[Any]:
        """Return each class's decision value against its strongest rival.

        A class that beats every other scores above 0. Of two classes, only the second's score is
        returned, as scikit-learn expects.
        """
        scores = self._by_block(X, lambda distances: self.machine_.scores(distances))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _by_block(self, X: ArrayLike, answer: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        check_is_fitted(self)
        points = validate_data(self, X, reset=False) - self.centre_
        blocks = (points[start : start + BLOCK] for start in range(0, len(points), BLOCK))
        return np.concatenate([answer(squared_distances(b, self.lifted_)) for b in blocks])
