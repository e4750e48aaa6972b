"""Class scores as probabilities, by temperature scaling."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

PRIOR_SLOPE = 2.0  # Without evidence, a lead of 1 in score means odds of about 7 to 1.
PRIOR_WEIGHT = 2.0  # The precision of a normal prior on the slope's logarithm.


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
def probabilities(scores: NDArray[Any], slope: float) -> NDArray[np.float64]:
    """Return softmax(slope·scores), which ranks the classes as the scores do."""
    result = np.empty(scores.shape)
    for i in range(len(scores)):
        best = scores[i].max()
        for k in range(scores.shape[1]):
            result[i, k] = np.exp(slope * (scores[i, k] - best))
        result[i] /= result[i].sum()
    return result
