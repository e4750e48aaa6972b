"""`predict_proba` for the scikit-learn classifiers, calibrated by cross-validation."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from sarstream.learning.calibration import fit_inverse_temperature, softmax
from sarstream.learning.sampling import Indices, balanced_subset, rank_in_class

FOLDS = 5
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
        X, y, sizes = self._X, self._y, np.bincount(self._y)
        if len(sizes) < 2:
            return 1.0
        # The only sample of a class is never held out, so each fold learns every class.
        can_hold_out = sizes[y] > 1
        folds = (rank_in_class(y, self._priority) + y) % FOLDS
        scores = np.zeros((len(y), len(sizes)))
        for fold in np.unique(folds[can_hold_out]):
            held = can_hold_out & (folds == fold)
            scores[held] = clone(self._classifier).fit(X[~held], y[~held]).class_scores(X[held])
        return fit_inverse_temperature(scores[can_hold_out], y[can_hold_out])
