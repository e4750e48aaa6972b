"""`predict_proba` for the scikit-learn classifiers, calibrated by cross-validation."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from sarstream.learning.calibration import fit_inverse_temperature, softmax
from sarstream.learning.sampling import Indices, balanced_subset, folds, rank_in_class

MAX_SAMPLES = 2000


class Calibrator:
    """Maps a classifier's scores to probabilities, by temperature scaling.

    It keeps up to `MAX_SAMPLES` of the training samples X, whose classes y count from 0. The
    cross-validation runs at the first call, so a classifier that is never asked for probabilities
    does not pay for it.
    """

    def __init__(self, classifier: Any, X: NDArray[Any], y: Indices) -> None:
        priority = np.random.default_rng(0).random(len(y))
        kept = balanced_subset(y, priority, max(MAX_SAMPLES, y.max() + 1))
        self._classifier = clone(classifier)
        self._X, self._y, self._priority = X[kept], y[kept], priority[kept]

    def __call__(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        """Return probabilities (n, classes) for scores of the same shape."""
        no_biases = np.zeros(scores.shape[1], scores.dtype)
        return np.asarray(softmax(scores, no_biases, self.inverse_temperature))

    @cached_property
    def inverse_temperature(self) -> float:
        X, y, classes = self._X, self._y, self._y.max() + 1
        if classes < 2:
            return 1.0
        scores, scored = np.zeros((len(y), classes)), np.zeros(len(y), bool)
        for held in folds(y, rank_in_class(y, self._priority)):
            scores[held] = clone(self._classifier).fit(X[~held], y[~held]).class_scores(X[held])
            scored |= held
        return fit_inverse_temperature(scores[scored], y[scored])
