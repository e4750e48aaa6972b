"""Spread labels over a graph, as the harmonic function of Zhu, Ghahramani and Lafferty (2003).

A chip's score for a class is the probability that a random walk from it ends at a label of that
class. The walk may also end at any step, so a group of chips far from every label scores nothing.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

LEAK = 0.002  # The rate at which a walk ends with no label, as a share of the mean degree.
# The rate at which it ends at a labelled chip. It is low, so that other labels outvote a wrong one.
ABSORPTION = 0.2
FOLDS = 8


class Spreading:
    """The scores (n, K) that the classes `y` of the nodes `labelled` give every node."""

    def __init__(self, weights: Any, labelled: NDArray[Any], y: NDArray[Any], classes: int) -> None:
        self._weights, self._labelled, self._y = weights, labelled, y
        degrees = weights.sum(axis=1)
        unit = degrees.mean() or 1.0
        ends = np.full(len(degrees), LEAK * unit)
        ends[labelled] += ABSORPTION * unit
        # The matrix is symmetric and diagonally dominant, so it needs no pivoting.
        laplacian = sparse.csc_array(sparse.diags_array(degrees + ends) - weights)
        self._solve = splu(laplacian, "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve
        targets = np.zeros((len(degrees), classes))
        targets[labelled, y] = ends[labelled]
        self.scores: NDArray[np.float64] = self._solve(targets)

    def held_out_scores(self) -> NDArray[np.float64]:
        """Return the scores of the labelled nodes, each without its own label."""
        scores = np.zeros((len(self._y), self.scores.shape[1]))
        for fold in range(min(FOLDS, len(self._y))):
            held = np.arange(len(self._y)) % FOLDS == fold
            rest = Spreading(self._weights, self._labelled[~held], self._y[~held], scores.shape[1])
            scores[held] = rest.scores[self._labelled[held]]
        return scores

    def reach(self, node: int) -> NDArray[np.float64]:
        """Return the probability that a walk from each node passes through this one."""
        start = np.zeros(len(self.scores))
        start[node] = 1
        visits: NDArray[np.float64] = self._solve(start)
        return visits / float(visits[node])


def margins(scores: NDArray[Any]) -> NDArray[Any]:
    """Return the gap between the two highest of each row's scores."""
    ordered = np.sort(scores, axis=1)
    return np.asarray(ordered[:, -1] - ordered[:, -2])
