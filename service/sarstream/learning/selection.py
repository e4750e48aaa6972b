"""Choose the descriptions' weights and the kernel's width from held-out chips.

A candidate is scored by kernel ridge regression, which ranks kernels much as an SVM does, and whose
leave-one-out predictions need only one matrix inverse (Rifkin and Lippert, 2007).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.special import softmax

LEVELS = (0.0, 0.1, 0.3, 1.0)  # The weights that a description can have, before they are scaled.
GAMMAS = (0.5, 1.0, 2.0, 4.0)
RIDGE = 0.3
LUCKY_CHIPS = 3  # The best of many candidates may get this many more chips right by chance.
# These are falls in the Brier score, which is about 1.5 times the error rate.
STEP_GAIN = 0.002  # The search moves to a neighbour for this much, if it is more than noise.
CHANGE_GAIN = 0.004  # An earlier choice is given up for this much.
# The prior is given up for the first of these, plus the second divided by the chips in a class.
# Small classes gain more from their augmentations than the search can see.
PRIOR_GAIN, SMALL_CLASS_GAIN, MAX_PRIOR_GAIN = 0.005, 1.5, 0.25


class Choice(NamedTuple):
    weights: tuple[float, ...]  # One for each description. Only their ratios matter.
    gamma: float

    @property
    def shares(self) -> list[float]:
        return [weight / sum(self.weights) for weight in self.weights]


@dataclass(frozen=True)
class Search:
    """A search over some chips, no two of which are duplicates.

    `distances` holds an array (views, n, n) for each description, at a total variance of 1. A view
    is the squared distances from the chips to themselves, or to one augmentation of each.
    """

    distances: list[NDArray[np.float32]]
    y: NDArray[np.intp]
    prior: Choice
    free_weights: bool
    free_gamma: bool

    def next_choice(self, current: Choice) -> Choice:
        """Return the choice that follows `current`."""
        losses: dict[Choice, NDArray[Any]] = {}

        def best_of(choices: list[Choice]) -> Choice:
            for choice in choices:
                if choice not in losses:
                    losses[choice] = self._losses(choice)
            return min(choices, key=lambda choice: losses[choice].mean())

        def gain(new: Choice, old: Choice) -> tuple[float, float]:
            """Return the mean fall in the loss, and its standard error."""
            falls = losses[old] - losses[new]
            return falls.mean(), falls.std() / len(falls) ** 0.5

        if (np.bincount(self.y) > 1).sum() < 2:
            return self.prior
        best = best_of([self.prior, current, *self._starts()])
        while neighbours := list(self._neighbours(best)):
            better = best_of(neighbours)
            fall, error = gain(better, best)
            if fall < max(STEP_GAIN, error):
                break
            best = better
        class_size = len(self.y) / len(set(self.y))
        margin = min(PRIOR_GAIN + SMALL_CLASS_GAIN / class_size, MAX_PRIOR_GAIN)
        if gain(current, self.prior)[0] < margin / 2:
            current = self.prior
        fall, error = gain(best, current)
        needed = margin if current == self.prior else CHANGE_GAIN
        return best if fall > max(needed, error + LUCKY_CHIPS / len(self.y)) else current

    def _starts(self) -> list[Choice]:
        """Return each description alone, and all of them together."""
        count, gamma = len(self.distances), 1.0 if self.free_gamma else self.prior.gamma
        mixes = [*np.eye(count).tolist(), [1.0] * count] if self.free_weights else []
        return [Choice(tuple(weights), gamma) for weights in mixes]

    def _neighbours(self, choice: Choice) -> Iterator[Choice]:
        weights, gamma = choice
        for k, weight in enumerate(weights if self.free_weights else ()):
            for level in _beside(weight, LEVELS):
                if max(changed := (*weights[:k], level, *weights[k + 1 :])) == 1:
                    yield Choice(changed, gamma)
        for width in _beside(gamma, GAMMAS) if self.free_gamma else ():
            yield Choice(weights, width)

    def _losses(self, choice: Choice) -> NDArray[Any]:
        """Return the Brier score of each chip when it is left out, if its class has another."""
        exponent: Any = 0
        for share, distances in zip(choice.shares, self.distances, strict=True):
            if share:
                exponent = exponent - np.float32(choice.gamma * share) * distances
        kernel = np.exp(exponent).mean(axis=0)
        kernel = (kernel + kernel.T) / (
            2 * kernel.diagonal().mean() ** 0.5
        ) + 1  # 1 is an intercept.
        kernel[np.diag_indices_from(kernel)] += RIDGE
        factor, failed = lapack.spotrf(kernel.T, lower=True, overwrite_a=True)
        others = np.bincount(self.y)[self.y] > 1
        if failed:  # Augmentations can make the kernel indefinite. This is the worst score.
            return np.full(others.sum(), 2.0)
        root, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
        targets = np.eye(self.y.max() + 1, dtype=np.float32)[self.y]
        scores = targets - root.T @ (root @ targets) / np.square(root).sum(axis=0)[:, None]
        probabilities = (softmax(a * scores[others], axis=1) for a in 2.0 ** np.arange(1, 6, 0.5))
        losses = np.array([np.square(p - targets[others]).sum(axis=1) for p in probabilities])
        return np.asarray(losses[losses.sum(axis=1).argmin()])


def _beside(value: float, ladder: tuple[float, ...]) -> list[float]:
    return [step for step in ladder if step < value][-1:] + [s for s in ladder if s > value][:1]
