"""One-against-one SVMs that follow a changing training set.

An SVM depends only on its support vectors and on the costs that bound their weights. So a pair of
classes is solved again only in three cases: it loses a support vector, a new row falls inside its
margin, or a cost that bounds one of its weights changes by more than `COST_TOLERANCE`.

A pair is solved on a working set: its support vectors and the rows nearest the margin. The set
grows until no other row violates the margin, which gives the solution on all the rows.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import _libsvm

from sarstream.learning.distances import lift, rbf
from sarstream.learning.svm.predictor import SvmPredictor

GROWTH = 300  # Rows that may join a working set in one round, or half its support if that is more.
NEAR_MARGIN = 1.1  # Rows with a smaller margin join along with the violators, which saves rounds.
COST_TOLERANCE = 0.02
BLOCK = 512  # Kernel values are computed for this many rows at a time, to bound memory.


class TooManySupportVectors(Exception):
    """A pair needs more support vectors than it is allowed."""


@dataclass(frozen=True, slots=True)
class BinarySVM:
    """f(x) = Σ coef·k(x, support) + intercept, which is positive for the pair's first class."""

    keys: NDArray[np.int64]  # They name the support vectors.
    coef: NDArray[np.float32]
    intercept: float
    costs: tuple[float, float]  # The C of the first class and of the second, when it was solved.

    def suits(self, costs: tuple[float, float]) -> bool:
        """Tell whether this solution still holds if the classes' costs change to `costs`.

        A cost is the upper bound on its class's weights. It has no effect while no weight
        reaches it.
        """
        largest = self.coef.max(initial=0), -self.coef.min(initial=0)
        return all(
            abs(new - old) <= COST_TOLERANCE * old or weight < 0.999 * min(old, new)
            for weight, old, new in zip(largest, self.costs, costs, strict=True)
        )


@dataclass(frozen=True)
class OneVsOne:
    """The SVM of every pair of classes, and the rows on which they were solved."""

    C: float
    gamma: float
    tol: float = 1e-3
    balanced: bool = False  # Raise C for the smaller class of a pair, by the ratio of their sizes.
    max_support: float = np.inf  # For one pair.
    members: Mapping[Any, NDArray[np.int64]] = field(default_factory=dict)  # Keys, by class.
    solved: Mapping[tuple[Any, Any], BinarySVM] = field(default_factory=dict)

    def invalidated(self) -> "OneVsOne":
        """Keep the solutions only as starting points, because the rows' coordinates changed."""
        return replace(self, members={})

    def updated(
        self, X: NDArray[np.float32], keys: NDArray[np.int64], groups: Mapping[Any, NDArray[Any]]
    ) -> "OneVsOne":
        """Return the SVMs for the rows of X that `groups` lists under each class.

        `keys` are in ascending order, and identify each row from one call to the next.
        """
        members = {label: keys[rows] for label, rows in groups.items()}
        added: dict[Hashable, NDArray[Any]] = {}  # The new rows of each class that has changed.
        for label, rows in groups.items():
            before = self.members.get(label, keys[:0])
            if not np.array_equal(before, members[label]):
                added[label] = rows[~_isin_sorted(members[label], before)]
        solved = {}
        for a, b in combinations(groups, 2):
            svm = self.solved.get((a, b))
            if svm is None or a in added or b in added:
                rows = np.concatenate([groups[a], groups[b]])
                sign = np.repeat(np.array([1, -1], np.float32), [len(groups[a]), len(groups[b])])
                new = np.concatenate([added.get(a, rows[:0]), added.get(b, rows[:0])])
                was_valid = a in self.members and b in self.members
                svm = self._update(svm, X, keys, rows, sign, new if was_valid else None)
            solved[a, b] = svm
        return replace(self, members=members, solved=solved)

    def predictor(self, keys: NDArray[np.int64]) -> tuple[SvmPredictor, NDArray[np.intp]]:
        """Return the predictor, and the rows of its support vectors, class by class."""
        index = {label: k for k, label in enumerate(self.members)}
        first, second = np.array([(index[a], index[b]) for a, b in self.solved]).T
        svms = list(self.solved.values())
        sizes = [len(svm.keys) for svm in svms]
        coef = np.concatenate([svm.coef for svm in svms])
        own = np.where(coef > 0, np.repeat(first, sizes), np.repeat(second, sizes))
        other = np.repeat(first + second, sizes) - own
        rows = np.searchsorted(keys, np.concatenate([svm.keys for svm in svms]))
        support, column = np.unique(own * len(keys) + rows, return_inverse=True)
        alphas = np.zeros((len(index), len(support)), np.float32)
        alphas[other, column] = np.abs(coef)
        intercepts = np.zeros((len(index), len(index)), np.float32)
        intercepts[first, second] = [svm.intercept for svm in svms]
        starts = np.searchsorted(support, np.arange(len(index) + 1) * len(keys))
        predictor = SvmPredictor(self.gamma, alphas, intercepts - intercepts.T, starts)
        return predictor, support % len(keys)

    def _update(
        self,
        old: BinarySVM | None,
        X: NDArray[np.float32],
        keys: NDArray[np.int64],
        rows: NDArray[Any],
        sign: NDArray[Any],
        new: NDArray[Any] | None,
    ) -> BinarySVM:
        """Return the SVM of `rows`, whose classes are given by `sign`.

        `old` is the SVM from before the `new` rows came. If `new` is None, `old` is only a
        starting point.
        """
        costs = self._costs(sign)
        working = np.zeros(len(rows), bool)
        if old is not None:
            keys_with_class = keys[rows] * 2 + (sign > 0)
            working = _isin_sorted(keys_with_class, np.sort(old.keys * 2 + (old.coef > 0)))
            if new is not None:
                joining = np.flatnonzero(_isin_sorted(rows, np.sort(new)))
                if working.sum() == len(old.keys):  # No support vector was lost or relabelled.
                    support = X[np.searchsorted(keys, old.keys)]
                    margins = sign[joining] * self._decide(old, support, X[rows[joining]])
                    if not (margins < 1 - self.tol).any() and old.suits(costs):
                        return old
                    joining = joining[np.argsort(margins)[: (margins < NEAR_MARGIN).sum()]]
                working[joining[:GROWTH]] = True
        for side in (np.flatnonzero(sign > 0), np.flatnonzero(sign < 0)):
            if not working[side].any() or len(rows) <= GROWTH:
                working[side[:: -(-len(side) // GROWTH)]] = True
        return self._solve(X[rows], keys[rows], sign, np.flatnonzero(working), costs)

    def _costs(self, sign: NDArray[Any]) -> tuple[float, float]:
        if not self.balanced:
            return self.C, self.C
        first, second = int((sign > 0).sum()), int((sign < 0).sum())
        larger = max(first, second)
        return self.C * (larger / first), self.C * (larger / second)

    def _solve(
        self,
        X: NDArray[Any],
        keys: NDArray[Any],
        sign: NDArray[Any],
        working: NDArray[Any],
        costs: tuple[float, float],
    ) -> BinarySVM:
        dropped = np.zeros(len(X), bool)
        while True:
            chosen, coef, intercept = self._libsvm(X[working], sign[working], costs)
            support = working[chosen]
            if len(support) > self.max_support:
                raise TooManySupportVectors
            svm = BinarySVM(keys[support], coef, intercept, costs)
            if len(working) == len(X):
                return svm
            rest = np.delete(np.arange(len(X)), working)
            margins = sign[rest] * self._decide(svm, X[support], X[rest])
            if not (margins < 1 - self.tol).any():
                return svm
            count = min((margins < NEAR_MARGIN).sum(), max(GROWTH, len(support) // 2))
            # A row may leave the working set only once, so the loop must end.
            kept = np.union1d(support, working[dropped[working]])
            dropped[np.setdiff1d(working, support, assume_unique=True)] = True
            working = np.union1d(kept, rest[np.argsort(margins)[:count]])

    def _libsvm(
        self, X: NDArray[Any], sign: NDArray[Any], costs: tuple[float, float]
    ) -> tuple[NDArray[Any], NDArray[np.float32], float]:
        """Call libsvm directly: the checks in `SVC.fit` take longer than solving a small pair."""
        _libsvm.set_verbosity_wrap(0)
        support, _, _, coef, intercept, *_ = _libsvm.fit(
            rbf(X, lift(X), self.gamma).astype(np.float64),
            (sign > 0).astype(np.float64),
            kernel="precomputed",
            C=1.0,
            tol=self.tol,
            class_weight=np.array(costs[::-1], np.float64),
            shrinking=False,
        )
        # libsvm's decision values are positive for its label 0, which is our second class.
        return support, -coef[0].astype(np.float32), -float(intercept[0])

    def _decide(self, svm: BinarySVM, support: NDArray[Any], X: NDArray[Any]) -> NDArray[Any]:
        lifted = lift(support)
        values = np.empty(len(X), np.float32)
        for start in range(0, len(X), BLOCK):
            block = slice(start, start + BLOCK)
            values[block] = rbf(X[block], lifted, self.gamma) @ svm.coef
        return values + svm.intercept


def _isin_sorted(values: NDArray[Any], ascending: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(ascending.searchsorted(values, "right") > ascending.searchsorted(values))
