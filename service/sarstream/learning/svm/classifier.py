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
from sarstream.learning.probability import Calibrator
from sarstream.learning.svm.one_vs_one import OneVsOne

BLOCK = 128  # Kernel values are computed for this many samples at a time, to bound memory.


class RbfSVM(ClassifierMixin, BaseEstimator):
    """The one-against-one classifier of `sklearn.svm.SVC`, with faster training and prediction.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation.
    gamma : float or "scale", default="scale"
        γ in exp(−γ‖x − y‖²). "scale" means 1 / (n_features · X.var()).
    tol : float, default=1e-3
        How far inside the margin a sample may lie without becoming a support vector.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    support_ : ndarray of shape (n_support,)
        The indices of the support vectors in the training set, class by class.

    Examples
    --------
    >>> from sarstream.learning import RbfSVM
    >>> svm = RbfSVM().fit([[0, 0], [1, 1]], ["BMP2", "T72"])
    >>> svm.predict([[0.9, 0.8]]).tolist()
    ['T72']
    >>> svm.predict_proba([[0.9, 0.8]]).shape
    (1, 2)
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
        """Learn from X (n_samples, n_features) and its labels y (n_samples,)."""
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
        svms = OneVsOne(self.C, float(gamma), self.tol).updated(points, keys, groups)
        self.predictor_, self.support_ = svms.predictor(keys)
        self.lifted_ = lift(points[self.support_])
        self.calibrator_ = Calibrator(self, data, codes)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class (n_samples,) that wins most pairs. As in libsvm, the first wins ties."""
        winners = self._by_block(X, self._winners)
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return probabilities (n_samples, n_classes), of which the predicted class has the most.

        The first call calibrates them by five-fold cross-validation on up to 2,000 of the
        training samples, so it takes a few times as long as `fit`.
        """
        scores = self._by_block(X, self._scores_with_winner_first)
        return self.calibrator_(scores)

    def class_scores(self, X: ArrayLike) -> NDArray[Any]:
        """Return (n_samples, n_classes): each class's lowest decision value against another.

        Only a class that beats every other scores above 0.
        """
        return self._by_block(X, lambda distances: self.predictor_.scores(distances))

    def decision_function(self, X: ArrayLike) -> NDArray[Any]:
        """Return `class_scores`, or with two classes only the second's, as scikit-learn expects."""
        scores = self.class_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _winners(self, distances: NDArray[Any]) -> NDArray[np.intp]:
        return np.asarray((self.predictor_.decisions(distances) > 0).sum(axis=2).argmax(axis=1))

    def _scores_with_winner_first(self, distances: NDArray[Any]) -> NDArray[Any]:
        """If no class beats all the others, the vote may choose a class without the best score."""
        scores = self.predictor_.scores(distances)
        scores[np.arange(len(scores)), self._winners(distances)] = scores.max(axis=1) + 1e-5
        return scores

    def _by_block(self, X: ArrayLike, answer: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        check_is_fitted(self)
        points = validate_data(self, X, reset=False) - self.centre_
        blocks = (points[start : start + BLOCK] for start in range(0, len(points), BLOCK))
        return np.concatenate([answer(squared_distances(b, self.lifted_)) for b in blocks])
