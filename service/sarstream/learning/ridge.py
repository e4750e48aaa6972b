"""Kernel ridge regression on one-hot labels: a classifier that is quick to fit and to validate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, rbf

RIDGE = 0.1


class KernelRidge:
    def __init__(self, points: NDArray[Any], y: NDArray[Any], classes: int, gamma: float) -> None:
        self._lifted, self._gamma = lift(points), gamma
        targets = np.eye(classes)[y] - 1 / classes
        inverse = np.linalg.inv(rbf(points, self._lifted, gamma) + RIDGE * np.eye(len(y)))
        self._coefficients = inverse @ targets
        # Each point's scores when it is left out (Rifkin and Lippert, 2007).
        self.held_out_scores = targets - self._coefficients / inverse.diagonal()[:, None]

    def scores(self, points: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(rbf(points, self._lifted, self._gamma) @ self._coefficients)
