"""One-against-one SVMs that follow a changing training set.

Only support vectors shape an SVM. So a pair of classes is solved again only when it loses one of
them, or when a new row falls inside its margin, and then on a working set: the support vectors and
the rows nearest the margin, until no other row violates it. That is the solution on all the rows.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import _libsvm

from sarstream.learning.distances import lift, rbf
from sarstream.learning.svm.predictor import KernelMachine

GROWTH = 300  # Rows that may join a working set in one round, or half its support if that is more.
NEAR = 1.1  # Rows with a smaller margin join it along with the violators, which saves rounds.
BLOCK = 512  # Rows whose kernel values are held at a time while looking for violators.


class OverBudget(Exception):
    """A pair needs more support vectors than it was allowed."""


@dataclass(frozen=True, slots=True)
class Pair:
    """f(x) = Σ coef·k(x, support) + intercept, which is positive for the first class."""

    keys: NDArray[np.int64]
    coef: NDArray[np.float32]
    intercept: float


@dataclass(frozen=True)
class Pairs:
    """Every pair's SVM, and the rows on which they were solved."""

    C: float
    gamma: float
    tol: float = 1e-3
    balanced: bool = False  # Raise C for the smaller class of a pair, by the ratio of their sizes.
    limit: float = np.inf  # The most support vectors for one pair.
    members: Mapping[Any, NDArray[np.int64]] = field(default_factory=dict)
    solved: Mapping[tuple[Any, Any], Pair] = field(default_factory=dict)

    def moved(self) -> "Pairs":
        """Note that the rows have new coordinates: the old solutions are only a place to start."""
        return replace(self, members={})

    def updated(
        self, X: NDArray[np.float32], keys: NDArray[np.int64], groups: Mapping[Any, NDArray[Any]]
    ) -> "Pairs":
        """Solve for the rows of X that `groups` lists by class. Rising `keys` name the rows."""
        members = {label: keys[rows] for label, rows in groups.items()}
        fresh: dict[Hashable, NDArray[Any]] = {}
        for label, rows in groups.items():
            before = self.members.get(label, keys[:0])
            if not np.array_equal(before, members[label]):
                fresh[label] = rows[~_among(members[label], before)]
        solved = {}
        for a, b in combinations(groups, 2):
            pair = self.solved.get((a, b))
            if pair is None or a in fresh or b in fresh:
                rows = np.concatenate([groups[a], groups[b]])
                sign = np.repeat(np.array([1, -1], np.float32), [len(groups[a]), len(groups[b])])
                new = np.concatenate([fresh.get(a, rows[:0]), fresh.get(b, rows[:0])])
                trusted = a in self.members and b in self.members
                pair = self._update(pair, X, keys, rows, sign, new if trusted else None)
            solved[a, b] = pair
        return replace(self, members=members, solved=solved)

    def machine(self, keys: NDArray[np.int64]) -> tuple[KernelMachine, NDArray[np.intp]]:
        """Return the predictor, and the rows of its support vectors, class by class."""
        index = {label: k for k, label in enumerate(self.members)}
        first, second = np.array([(index[a], index[b]) for a, b in self.solved]).T
        pairs = list(self.solved.values())
        sizes = [len(pair.keys) for pair in pairs]
        coef = np.concatenate([pair.coef for pair in pairs])
        own = np.where(coef > 0, np.repeat(first, sizes), np.repeat(second, sizes))
        rival = np.repeat(first + second, sizes) - own
        rows = np.searchsorted(keys, np.concatenate([pair.keys for pair in pairs]))
        support, column = np.unique(own * len(keys) + rows, return_inverse=True)
        alphas = np.zeros((len(index), len(support)), np.float32)
        alphas[rival, column] = np.abs(coef)
        intercepts = np.zeros((len(index), len(index)), np.float32)
        intercepts[first, second] = [pair.intercept for pair in pairs]
        starts = np.searchsorted(support, np.arange(len(index) + 1) * len(keys))
        machine = KernelMachine(self.gamma, alphas, intercepts - intercepts.T, starts)
        return machine, support % len(keys)

    def _update(
        self,
        old: Pair | None,
        X: NDArray[np.float32],
        keys: NDArray[np.int64],
        rows: NDArray[Any],
        sign: NDArray[Any],
        new: NDArray[Any] | None,
    ) -> Pair:
        """Return the SVM of `rows`. `old` is that of all but the `new` ones, if these are known."""
        work = np.zeros(len(rows), bool)
        if old is not None:
            signed = keys[rows] * 2 + (sign > 0)
            work = _among(signed, np.sort(old.keys * 2 + (old.coef > 0)))
            if new is not None:
                joining = np.flatnonzero(_among(rows, np.sort(new)))
                if work.sum() == len(old.keys):
                    support = X[np.searchsorted(keys, old.keys)]
                    margins = sign[joining] * self._decide(old, support, X[rows[joining]])
                    if not (margins < 1 - self.tol).any():
                        return old
                    joining = joining[np.argsort(margins)[: (margins < NEAR).sum()]]
                work[joining[:GROWTH]] = True
        for side in (np.flatnonzero(sign > 0), np.flatnonzero(sign < 0)):
            if not work[side].any() or len(rows) <= GROWTH:
                work[side[:: -(-len(side) // GROWTH)]] = True
        return self._solve(X[rows], keys[rows], sign, np.flatnonzero(work))

    def _solve(
        self, X: NDArray[Any], keys: NDArray[Any], sign: NDArray[Any], work: NDArray[Any]
    ) -> Pair:
        sizes = np.bincount(sign > 0)
        weights = sizes.max() / sizes if self.balanced else np.ones(2)
        dropped = np.zeros(len(X), bool)
        while True:
            chosen, coef, intercept = self._libsvm(X[work], sign[work], weights)
            support = work[chosen]
            if len(support) > self.limit:
                raise OverBudget
            pair = Pair(keys[support], coef, intercept)
            if len(work) == len(X):
                return pair
            rest = np.delete(np.arange(len(X)), work)
            margins = sign[rest] * self._decide(pair, X[support], X[rest])
            if not (margins < 1 - self.tol).any():
                return pair
            count = min((margins < NEAR).sum(), max(GROWTH, len(support) // 2))
            # A row leaves the working set once at most, so the rounds must end.
            kept = np.union1d(support, work[dropped[work]])
            dropped[np.setdiff1d(work, support, assume_unique=True)] = True
            work = np.union1d(kept, rest[np.argsort(margins)[:count]])

    def _libsvm(
        self, X: NDArray[Any], sign: NDArray[Any], weights: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.float32], float]:
        """Call the solver under `SVC.fit`, whose checks cost more than solving a small pair."""
        _libsvm.set_verbosity_wrap(0)
        support, _, _, coef, intercept, *_ = _libsvm.fit(
            rbf(X, lift(X), self.gamma).astype(np.float64),
            (sign > 0).astype(np.float64),
            kernel="precomputed",
            C=self.C,
            tol=self.tol,
            class_weight=weights,
            shrinking=False,
        )
        # libsvm's values are positive for its label 0.
        return support, -coef[0].astype(np.float32), -float(intercept[0])

    def _decide(self, pair: Pair, support: NDArray[Any], X: NDArray[Any]) -> NDArray[Any]:
        lifted = lift(support)
        values = np.empty(len(X), np.float32)
        for start in range(0, len(X), BLOCK):
            block = slice(start, start + BLOCK)
            values[block] = rbf(X[block], lifted, self.gamma) @ pair.coef
        return values + pair.intercept


def _among(values: NDArray[Any], rising: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(rising, values, "right") > np.searchsorted(rising, values))
