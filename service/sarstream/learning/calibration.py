"""Turn class scores into probabilities, by temperature scaling and a bias for small classes."""

from typing import Any

import numpy as np
import scipy  # It loads a submodule only when that is used, which a server never does.
from numpy.typing import NDArray

from sarstream.jit import njit

PRIOR_CONFIDENCE = 0.7  # Of a clear answer, while no chip could be held out.
PRIOR_PRECISION = 2.0  # Of a normal prior on the logarithm of the inverse temperature.
HALF_BIAS_CHIPS = 20  # A class of this many chips gets half of the largest bias.


def class_biases(counts: NDArray[Any], largest: float) -> NDArray[np.float32]:
    """Return what to add to each class's score, given how many chips each class has.

    A few chips cover only a small part of their class. A classifier gives the rest to larger
    classes nearby, however its training errors are weighted, and the bias makes up for that.
    """
    return np.asarray(largest / (1 + counts / HALF_BIAS_CHIPS), np.float32)


def fit_inverse_temperature(scores: NDArray[Any], y: NDArray[Any]) -> float:
    """Return the most probable a in softmax(a·scores), from held-out scores and true classes."""
    true_class = np.arange(len(y)), y
    # A clear answer scores 1 for its class, and −1 for each of the others.
    likeliest = np.log((scores.shape[1] - 1) * PRIOR_CONFIDENCE / (1 - PRIOR_CONFIDENCE)) / 2
    # As in Platt scaling, n samples cannot show an error rate below 1 / (n + 2).
    least_error = 1 / (len(y) + 2)

    def cost(log_a: float) -> float:
        logs = scipy.special.log_softmax(np.exp(log_a) * scores.astype(np.float64), axis=1)
        runner_up = np.partition(logs, -2, axis=1)[:, -2]
        likelihood = (1 - least_error) * logs[true_class].sum() + least_error * runner_up.sum()
        prior = PRIOR_PRECISION / 2 * (log_a - np.log(likeliest)) ** 2
        return float(prior - likelihood)

    return float(np.exp(scipy.optimize.minimize_scalar(cost, bounds=(-3, 5), method="bounded").x))


@njit(nogil=True, cache=True)
def softmax(
    scores: NDArray[Any], biases: NDArray[Any], inverse_temperature: float
) -> NDArray[np.float64]:
    """Return the probabilities softmax(inverse_temperature·(scores + biases)), row by row."""
    result: NDArray[np.float64] = (scores + biases).astype(np.float64)
    for i in range(len(scores)):
        best = result[i].max()
        for k in range(scores.shape[1]):
            result[i, k] = np.exp(inverse_temperature * (result[i, k] - best))
        result[i] /= result[i].sum()
    return result
