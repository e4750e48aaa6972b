"""Lp-INMF, the projection onto its basis, and an RBF SVM."""

import json
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sarstream.learning import LpINMF
from sarstream.learning.embedding import Embedding
from sarstream.learning.svm.one_vs_one import OverBudget, Pair, Pairs
from sarstream.learning.svm.predictor import KernelMachine
from sarstream.runtime.engines.base import Arrays, Scorer, Settings
from sarstream.runtime.training_set import Rows

BASIS_STATE = ("components_", "A_", "B_", "early_")
DRAWN = 4096  # Chips from which the basis is rehearsed, and the embedding is scaled.
PAIR_SUPPORT = 3000  # The most support vectors for one pair, whose kernel is held whole.


class InmfSettings(Settings):
    rank: int = Field(128, ge=1, le=1024)
    p: float = Field(0.5, gt=0, le=1)
    lam: float = Field(1e-4, ge=0, le=1e6)
    solver: Literal["cd", "mu"] = "cd"
    batch_size: int = Field(256, ge=1)
    sweeps: int = Field(8, ge=1, le=1000)
    max_iter: int = Field(20, ge=1, le=10_000)
    rehearsals: int = Field(2, ge=0, le=100)
    metric: Literal["basis", "codes"] = "basis"
    C: float = Field(10.0, gt=0, le=1e6)
    gamma: float = Field(1.0, gt=0, le=1e3)
    tol: float = Field(0.02, ge=1e-4, le=0.5)
    max_support: int = Field(16_000, ge=100, le=1_000_000)


class InmfEngine:
    settings_type: ClassVar[type[Settings]] = InmfSettings
    scorer_type: ClassVar[type[Scorer]] = KernelMachine

    def __init__(self, settings: InmfSettings, seed: int, arrays: Arrays) -> None:
        self.settings = settings
        shared = settings.model_dump(include=set(LpINMF().get_params()))
        self.basis = LpINMF(settings.rank, random_state=seed, **shared)
        self.pairs = Pairs(settings.C, settings.gamma, settings.tol, True, PAIR_SUPPORT)
        self.quota = np.inf  # Rows that a class may give the SVM.
        self.error = 0.0
        if arrays:
            self._restore(arrays)

    def fold(self, vectors: NDArray[Any]) -> None:
        self.basis.partial_fit(vectors)

    def renew(self, rows: Rows) -> Embedding:
        vectors = rows.vectors(rows.spread(DRAWN))
        if self.settings.rehearsals:
            self.basis.rehearse(vectors, self.settings.rehearsals)
        span = self.basis.projection(orthonormal=True).astype(np.float32)
        energy = np.square(vectors).sum(dtype=np.float64)
        kept = np.square(vectors @ span).sum(dtype=np.float64)
        self.error = float(np.sqrt(max(1 - kept / energy, 0))) if energy else 0.0
        self.pairs = self.pairs.moved()
        self.quota *= 1.25  # Whatever made the support so large may have been corrected since.
        matrix = span if self.settings.metric == "basis" else self.basis.projection()
        return Embedding.standardised(matrix, vectors, self.basis.components_)

    def fit(
        self, points: NDArray[Any], rows: Rows, *, trial: bool = False
    ) -> tuple[Scorer, NDArray[Any]]:
        """Train on every row, or on as many of each class as keep the support within bounds."""
        pairs, quota = self.pairs, self.quota
        while True:
            groups = _groups(rows, quota)
            largest = max(map(len, groups.values()))
            try:
                pairs = pairs.updated(points, rows.keys, groups)
            except OverBudget:
                quota = largest / 2
                continue
            machine, support = pairs.machine(rows.keys)
            if trial or len(support) <= self.settings.max_support or largest == 1:
                break
            quota = max(int(0.85 * largest * self.settings.max_support / len(support)), 1)
        if not trial:
            self.pairs, self.quota = pairs, quota
        return machine, support

    def figures(self) -> dict[str, float]:
        return {"reconstruction_error": self.error}

    def arrays(self) -> Arrays:
        if not hasattr(self.basis, "components_"):
            return {}
        members, solved = self.pairs.members, self.pairs.solved
        facts = {
            "seen": self.basis.n_samples_seen_,
            "quota": self.quota,
            "error": self.error,
            "members": [(label, len(keys)) for label, keys in members.items()],
            "pairs": [(*names, len(pair.keys), pair.intercept) for names, pair in solved.items()],
        }
        no_keys, no_coef = np.empty(0, np.int64), np.empty(0, np.float32)
        return {name: getattr(self.basis, name) for name in BASIS_STATE} | {
            "facts": np.array(json.dumps(facts).encode()),
            "members": np.concatenate([no_keys, *members.values()]),
            "keys": np.concatenate([no_keys, *(pair.keys for pair in solved.values())]),
            "coef": np.concatenate([no_coef, *(pair.coef for pair in solved.values())]),
        }

    def _restore(self, arrays: Arrays) -> None:
        facts = json.loads(arrays["facts"].item())
        for name in BASIS_STATE:
            setattr(self.basis, name, arrays[name])
        self.basis.n_samples_seen_, self.basis.n_features_in_ = facts["seen"], len(arrays["A_"].T)
        self.quota, self.error = facts["quota"], facts["error"]
        members, solved, at = {}, {}, 0
        for label, size in facts["members"]:
            members[label] = arrays["members"][at : (at := at + size)]
        at = 0
        for a, b, size, intercept in facts["pairs"]:
            part = slice(at, at := at + size)
            solved[a, b] = Pair(arrays["keys"][part], arrays["coef"][part], intercept)
        self.pairs = replace(self.pairs, members=members, solved=solved)


def _groups(rows: Rows, quota: float) -> dict[str, NDArray[np.intp]]:
    """Return each class's rows: all, or a random draw of `quota` that holds the newest chips."""
    order = np.argsort(rows.y, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(rows.y))[:-1])
    for k, group in enumerate(groups):
        if len(group) > quota:
            newest = group[rows.original[group]][::-1][: int(quota / 8)]
            groups[k] = np.union1d(group[rows.turn[group] < quota - len(newest)], newest)
    return dict(zip(rows.classes, groups, strict=True))
