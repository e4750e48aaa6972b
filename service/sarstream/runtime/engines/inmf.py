"""Lp-INMF, the projection onto its basis, and an RBF SVM."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sarstream.learning import LpINMF
from sarstream.learning.embedding import Embedding
from sarstream.learning.selection import Choice
from sarstream.learning.svm.predictor import SvmPredictor
from sarstream.learning.weighting import Weighting
from sarstream.runtime.engines.base import Arrays, Layout, Scorer, SettingsTable
from sarstream.runtime.engines.choosing import Chooser
from sarstream.runtime.engines.svms import LimitedSvms
from sarstream.runtime.training_set import TrainingRows

# The names of LpINMF's attributes, and their names in a checkpoint.
BASIS_STATE = {"components_": "components_", "A_": "A_", "B_": "B_", "first_samples_": "early_"}
REFRESH_CHIPS = 4096  # A refresh rehearses the basis and scales the embedding on this many.


class InmfSettings(SettingsTable):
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
    gamma: float | None = Field(None, gt=0, le=1e3)
    weights: dict[str, Annotated[float, Field(ge=0, le=1e3)]] | None = None
    tol: float = Field(0.02, ge=1e-4, le=0.5)
    max_support: int = Field(16_000, ge=100, le=1_000_000)


class InmfEngine:
    settings_type: ClassVar[type[SettingsTable]] = InmfSettings
    scorer_type: ClassVar[type[Scorer]] = SvmPredictor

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

    def reconsider(self, rows: TrainingRows, *, afresh: bool) -> Iterator[None]:
        # The wrong labels that lowered the limit may have been corrected, or outnumbered.
        for svms in self.svms, self.ground_svms:
            svms.max_rows = np.inf if afresh else 1.25 * svms.max_rows
        return self.chooser.search(rows, afresh)

    def choices(self) -> dict[str, Any]:
        weights = {name: round(share, 3) for name, share in self.chooser.weights.items() if share}
        return {"weights": weights, "gamma": self.chooser.choice.gamma} if weights else {}

    def rows_to_learn(self, rows: TrainingRows) -> TrainingRows:
        return rows if self.augmented else rows.select(rows.original)

    def refresh(self, rows: TrainingRows) -> Embedding:
        chips = rows.balanced_chips(REFRESH_CHIPS)
        vectors = self._rehearse(rows.vectors(chips), rows.unlabelled(REFRESH_CHIPS - len(chips)))
        span = self.basis.projection(orthonormal=True).astype(np.float32)
        energy = np.square(vectors).sum(dtype=np.float64)
        kept = np.square(vectors @ span).sum(dtype=np.float64)
        self.error = float(np.sqrt(max(1 - kept / energy, 0))) if energy else 0.0
        for svms in self.svms, self.ground_svms:
            svms.invalidate(self.chooser.choice.gamma)
        self.augmented = self.chooser.uses_augmentations
        matrix = span if self.settings.metric == "basis" else self.basis.projection()
        embedding = Embedding.standardised(
            matrix, vectors, self.basis.components_.astype(np.float16)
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
