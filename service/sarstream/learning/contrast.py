"""Count it against a class that an object stands out more than that class's objects do.

Augmentations teach a classifier to ignore an object's contrast with the ground. But contrast still
helps where the shape is unfamiliar and the scores are close. Low contrast never counts against a
class, since noise or bright ground can cause it in any.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit

PENALTY = 0.4  # The most that a class's score can lose. A clear answer leads by 2.
PRIOR_VARIANCE = 0.1  # Of the log contrast within a class. It counts as two chips.


@dataclass(frozen=True)
class ContrastPenalty:
    column: int  # Where a feature vector holds the logarithm of the contrast.
    means: tuple[float, ...]  # For each class.
    variance: float  # Within the classes.

    @classmethod
    def fit(cls, column: int, contrasts: NDArray[Any], y: NDArray[np.intp]) -> Self:
        means = np.bincount(y, contrasts) / np.bincount(y)
        squares = np.square(contrasts - means[y]).sum() + 2 * PRIOR_VARIANCE
        return cls(column, tuple(means.tolist()), float(squares / (len(y) - len(means) + 2)))

    def __call__(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        """Return (n, K) values to add to the scores. The most fitting class gets 0."""
        contrasts = vectors[:, self.column].astype(np.float64)
        return np.asarray(_penalties(contrasts, np.array(self.means), self.variance))


@njit(nogil=True, cache=True)
def _penalties(contrasts: NDArray[Any], means: NDArray[Any], variance: float) -> NDArray[Any]:
    penalties = np.empty((len(contrasts), len(means)), np.float32)
    for i, contrast in enumerate(contrasts):
        least = max(contrast - means.max(), 0.0) ** 2
        for k, mean in enumerate(means):
            penalties[i, k] = PENALTY * np.expm1(
                (least - max(contrast - mean, 0.0) ** 2) / variance
            )
    return penalties
