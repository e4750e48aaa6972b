"""One-against-one SVMs that follow the training rows, within limits on support vectors."""

import json
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.svm.one_vs_one import BinarySVM, OneVsOne, TooManySupportVectors
from sarstream.runtime.engines.base import Arrays, Scorer
from sarstream.runtime.training_rows import TrainingRows

MAX_PAIR_SUPPORT = 3000  # For one pair of classes, whose whole kernel matrix is held in memory.


class LimitedSvms:
    def __init__(self, C: float, gamma: float, tol: float, max_support: int) -> None:
        self.pairs = OneVsOne(C, gamma, tol, balanced=True, max_support=MAX_PAIR_SUPPORT)
        self.max_support = max_support
        # The limit on each class's rows. It is lowered when there are too many support vectors.
        self.max_rows = np.inf

    def refreshed(self, gamma: float, afresh: bool) -> Self:
        """Return a copy for rows in a new embedding."""
        svms = copy(self)
        svms.pairs = replace(svms.pairs.invalidated(), gamma=gamma)
        # The wrong labels that lowered the limit may have been corrected, or outnumbered.
        svms.max_rows = np.inf if afresh else 1.25 * svms.max_rows
        return svms

    def fit(
        self, points: NDArray[Any], rows: TrainingRows, *, validation: bool
    ) -> tuple[Scorer, NDArray[Any]]:
        """Train on every row, or on as many as the limits allow."""
        pairs, max_rows = self.pairs, self.max_rows
        while True:
            groups = _groups(rows, max_rows)
            largest = max(map(len, groups.values()))
            try:
                pairs = pairs.updated(points, rows.keys, groups)
            except TooManySupportVectors:
                max_rows = largest / 2
                continue
            predictor, support = pairs.predictor(rows.keys)
            if validation or len(support) <= self.max_support or largest == 1:
                break
            max_rows = max(int(0.85 * largest * self.max_support / len(support)), 1)
        if not validation:
            self.pairs, self.max_rows = pairs, max_rows
        return predictor, support

    def arrays(self, prefix: str) -> Arrays:
        members, solved = self.pairs.members, self.pairs.solved
        facts = {
            "gamma": self.pairs.gamma,
            "quota": self.max_rows,
            "members": [(label, len(keys)) for label, keys in members.items()],
            "pairs": [(*names, len(pair.keys), pair.intercept) for names, pair in solved.items()],
            "costs": [pair.costs for pair in solved.values()],
        }
        no_keys, no_coef = np.empty(0, np.int64), np.empty(0, np.float32)
        return {
            prefix + "facts": np.array(json.dumps(facts).encode()),
            prefix + "members": np.concatenate([no_keys, *members.values()]),
            prefix + "keys": np.concatenate([no_keys, *(pair.keys for pair in solved.values())]),
            prefix + "coef": np.concatenate([no_coef, *(pair.coef for pair in solved.values())]),
        }

    def restore(self, arrays: Arrays, prefix: str) -> None:
        facts = json.loads(arrays[prefix + "facts"].item())
        members, solved, at = {}, {}, 0
        for label, size in facts["members"]:
            members[label] = arrays[prefix + "members"][at : (at := at + size)]
        at = 0
        for (a, b, size, intercept), costs in zip(facts["pairs"], facts["costs"], strict=True):
            part = slice(at, at := at + size)
            keys, coef = arrays[prefix + "keys"][part], arrays[prefix + "coef"][part]
            solved[a, b] = BinarySVM(keys, coef, intercept, tuple(costs))
        self.max_rows = facts["quota"]
        self.pairs = replace(self.pairs, gamma=facts["gamma"], members=members, solved=solved)


def _groups(rows: TrainingRows, max_rows: float) -> dict[str, NDArray[np.intp]]:
    """Return each class's rows: all, or its newest chips and a random draw, up to `max_rows`."""
    order = np.argsort(rows.y, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(rows.y))[:-1])
    for k, group in enumerate(groups):
        if len(group) > max_rows:
            newest = group[rows.original[group]][::-1][: int(max_rows / 8)]
            groups[k] = np.union1d(group[rows.random_rank[group] < max_rows - len(newest)], newest)
    return dict(zip(rows.classes, groups, strict=True))
