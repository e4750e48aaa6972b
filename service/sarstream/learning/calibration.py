"""Class scores as probabilities, by temperature scaling, with a head start for rare classes."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

PRIOR_SLOPE = 2.0  # Without evidence, a lead of 1 in score means odds of about 7 to 1.
PRIOR_WEIGHT = 2.0  # The precision of a normal prior on the slope's logarithm.
HALF_GROWN = 20  # The chips at which a class's head start has fallen to half.


def head_starts(counts: NDArray[Any], most: float) -> NDArray[np.float32]:
    """Return what to add to each class's score.

    A few chips cover a small part of their class, so a classifier gives the rest to its larger
    neighbours, however the training errors are weighted. Classes of equal size start level.
    """
    return np.asarray(most / (1 + counts / HALF_GROWN), np.float32)


def fit_slope(scores: NDArray[Any], y: NDArray[Any]) -> float:
    """Return the most probable a for softmax(a·scores), given held-out scores and true classes."""
    truth = np.arange(len(y)), y

    def cost(log_slope: float) -> float:
        logs = log_softmax(np.exp(log_slope) * scores.astype(np.float64), axis=1)
        # As in Platt scaling, n samples can show no error rate below 1 / (n + 2).
        doubt = 1 / (len(y) + 2)
        runner_up = np.partition(logs, -2, axis=1)[:, -2]
        likelihood = (1 - doubt) * logs[truth].sum() + doubt * runner_up.sum()
        return float(PRIOR_WEIGHT / 2 * (log_slope - np.log(PRIOR_SLOPE)) ** 2 - likelihood)

    return float(np.exp(minimize_scalar(cost, bounds=(-3, 5), method="bounded").x))


@njit(nogil=True, cache=True)
def probabilities(scores: NDArray[Any], starts: NDArray[Any], slope: float) -> NDArray[np.float64]:
    """Return softmax(slope·(scores + starts))."""
    result: NDArray[np.float64] = (scores + starts).astype(np.float64)
    for i in range(len(scores)):
        best = result[i].max()
        for k in range(scores.shape[1]):
            result[i, k] = np.exp(slope * (result[i, k] - best))
        result[i] /= result[i].sum()
    return result
