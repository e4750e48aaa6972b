"""Lp-INMF, the projection onto its basis, and an RBF SVM."""

import json
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.embedding import Embedding
from sarstream.learning.nmf.lp_inmf import LpINMF
from sarstream.learning.rounding import Precision, quantise
from sarstream.learning.selection import Choice
from sarstream.learning.weighting import Weighting
from sarstream.runtime.engines.base import Arrays, Layout, Scorer
from sarstream.runtime.engines.choosing import Chooser
from sarstream.runtime.engines.settings import InmfSettings
from sarstream.runtime.engines.svms import LimitedSvms
from sarstream.runtime.training_rows import TrainingRows

# The names of LpINMF's attributes, and their names in a checkpoint.
BASIS_STATE = {"components_": "components_", "A_": "A_", "B_": "B_", "first_samples_": "early_"}
REFRESH_CHIPS = 4096  # A refresh rehearses the basis and scales the embedding on this many.


class InmfEngine:
    precision: ClassVar[Precision] = np.int8

    def __init__(self, settings: InmfSettings, layout: Layout, seed: int, arrays: Arrays) -> None:
        self.settings = settings
        shared = settings.model_dump(include=set(LpINMF().get_params()))
        self.basis = LpINMF(settings.rank, random_state=seed, **shared)
        self.chooser = Chooser(layout, settings.weights, settings.gamma)
        self.weighting: Weighting | None = None  # Of the vectors that the basis has learned.
        self.augmented = True  # Whether augmentations differ from their chips in the embedding.
        self.svms, self.ground_svms = (
            LimitedSvms(settings.C, self.chooser.choice.gamma, settings.tol, settings.max_support)
            for _ in range(2)
        )
        self.error = 0.0
        if arrays:
            self._restore(arrays)

    def partial_fit(self, vectors: NDArray[Any]) -> None:
        self.weighting = self.weighting or self.chooser.first_weighting(vectors.shape[1])
        self.basis.partial_fit(self._weigh(vectors))

    def choices(self) -> dict[str, Any]:
        weights = {name: round(share, 3) for name, share in self.chooser.weights.items() if share}
        return {"weights": weights, "gamma": self.chooser.choice.gamma} if weights else {}

    def rows_to_learn(self, rows: TrainingRows) -> TrainingRows:
        return rows if self.augmented else rows.select(rows.original)

    def refreshed(self, rows: TrainingRows, *, afresh: bool) -> tuple[Self, Embedding]:
        engine = copy(self)
        engine.basis, engine.chooser = copy(self.basis), copy(self.chooser)
        engine.chooser.search(rows, afresh)
        gamma = engine.chooser.choice.gamma
        engine.svms = self.svms.refreshed(gamma, afresh)
        engine.ground_svms = self.ground_svms.refreshed(gamma, afresh)
        return engine, engine._embed(rows)

    def _embed(self, rows: TrainingRows) -> Embedding:
        chips = rows.balanced_chips(REFRESH_CHIPS)
        vectors = self._rehearse(rows.vectors(chips), rows.unlabelled(REFRESH_CHIPS - len(chips)))
        span = self.basis.projection(orthonormal=True).astype(np.float32)
        energy = np.square(vectors).sum(dtype=np.float64)
        kept = np.square(vectors @ span).sum(dtype=np.float64)
        self.error = float(np.sqrt(max(1 - kept / energy, 0))) if energy else 0.0
        self.augmented = self.chooser.uses_augmentations
        matrix = span if self.settings.metric == "basis" else self.basis.projection()
        embedding = Embedding.standardised(
            matrix, vectors, quantise(self.basis.components_, np.int8)[0]
        )
        return replace(embedding, weighting=self.weighting)

    def _rehearse(self, labelled: NDArray[Any], pooled: list[NDArray[Any]]) -> NDArray[Any]:
        """Learn these chips again, and weigh the labelled ones. New weights start a new basis."""
        wanted, vectors = self.chooser.weighting(labelled), np.vstack([labelled, *pooled])
        if wanted and self.weighting and not wanted.is_close(self.weighting, vectors[:256]):
            self.weighting, first = wanted, 2 * self.settings.rank
            self.basis.fit(wanted(vectors[:first]))
            if len(vectors) > first:
                self.basis.partial_fit(wanted(vectors[first:]))
        weighted = self._weigh(vectors)
        if self.settings.rehearsals:
            self.basis.rehearse(weighted, self.settings.rehearsals)
        return weighted[: len(labelled)]

    def _weigh(self, vectors: NDArray[Any]) -> NDArray[Any]:
        return self.weighting(vectors) if self.weighting else vectors

    def fit(
        self, points: NDArray[Any], rows: TrainingRows, *, validation: bool = False
    ) -> tuple[Scorer, NDArray[Any]]:
        svms = self.ground_svms if rows.on_other_ground else self.svms
        return svms.fit(points, rows, validation=validation)

    def reconstruction_error(self) -> float:
        return self.error

    def arrays(self) -> Arrays:
        if not hasattr(self.basis, "components_"):
            return {}
        facts = {
            "seen": self.basis.n_samples_seen_,
            "error": self.error,
            "choice": self.chooser.choice,
            "augmented": self.augmented,
        }
        return {saved: getattr(self.basis, name) for name, saved in BASIS_STATE.items()} | {
            **(self.weighting.arrays() if self.weighting else {}),
            **self.svms.arrays("svms_"),
            **self.ground_svms.arrays("ground_"),
            "facts": np.array(json.dumps(facts).encode()),
        }

    def _restore(self, arrays: Arrays) -> None:
        facts = json.loads(arrays["facts"].item())
        for name, saved in BASIS_STATE.items():
            setattr(self.basis, name, arrays[saved])
        self.basis.n_samples_seen_, self.basis.n_features_in_ = facts["seen"], len(arrays["A_"].T)
        self.error, self.augmented = facts["error"], facts["augmented"]
        self.chooser.choice = Choice(tuple(facts["choice"][0]), facts["choice"][1])
        self.weighting = Weighting.from_arrays(arrays)
        self.svms.restore(arrays, "svms_")
        self.ground_svms.restore(arrays, "ground_")
