"""The supervised kernel dictionary, warm-started from one retrain to the next."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sarstream.learning.dictionary.atoms import KernelDictionary
from sarstream.learning.dictionary.classifier import KernelDictionaryClassifier
from sarstream.learning.embedding import Embedding
from sarstream.learning.sampling import Indices, balanced_subset
from sarstream.runtime.engines.base import Arrays, Layout, Scorer, SettingsTable
from sarstream.runtime.training_set import TrainingRows


class DictionarySettings(SettingsTable):
    """The classifier's parameters, and two more for learning from a stream."""

    atoms_per_class: int = Field(ge=1, le=1024)
    max_atoms: int = Field(ge=1, le=2048)
    gamma: float = Field(gt=0, le=1e4)
    alpha: float = Field(ge=1e-6, le=1e6)
    beta: float = Field(ge=1e-6, le=1e6)
    lam: float = Field(ge=0, le=1)
    whitening: float = Field(ge=0, le=1000)
    rescale: bool
    max_support: int = Field(ge=2, le=10_000)
    max_iter: int = Field(ge=1, le=1000)
    warm_iter: int = Field(ge=1, le=1000)  # Iterations in a retrain that is not a refresh.
    max_samples: int = Field(ge=2, le=100_000)  # Above this, the oldest samples are left out.

    def classifier(self) -> KernelDictionaryClassifier:
        return KernelDictionaryClassifier(**self.model_dump(exclude={"warm_iter", "max_samples"}))


class DictionaryEngine:
    """Learns from the feature vectors and not the points, so its cached distances stay valid."""

    settings_type: ClassVar[type[SettingsTable]] = DictionarySettings
    scorer_type: ClassVar[type[Scorer]] = KernelDictionary

    def __init__(
        self, settings: DictionarySettings, layout: Layout, seed: int, arrays: Arrays
    ) -> None:
        self.settings = settings
        self.classifier = settings.classifier().set_params(warm_start=True)
        self.scale = float(arrays["scale"]) if arrays else 1.0  # Of the latest embedding.
        self.error = float(arrays["error"]) if arrays else 0.0
        self._refreshed: tuple[TrainingRows, Indices] | None = None

    def partial_fit(self, vectors: NDArray[Any]) -> None:
        """Do nothing: a supervised dictionary has no use for a chip without its label."""

    def reconsider(self, rows: TrainingRows, *, afresh: bool) -> Iterator[None]:
        return iter(())

    def choices(self) -> dict[str, Any]:
        return {}

    def rows_to_learn(self, rows: TrainingRows) -> TrainingRows:
        return rows

    def refresh(self, rows: TrainingRows) -> Embedding:
        """Train fully. The embedding only scales the vectors, and holds a picture of each atom."""
        chosen, vectors = self._learn(self.classifier, rows, self.settings.max_iter)
        self._refreshed = rows, chosen
        weights = self.classifier.coding_.Z.clip(0) ** 2 + 1e-12
        atoms = (weights / weights.sum(axis=0)).T @ vectors
        embedding = Embedding.standardised(np.ones(vectors.shape[1]), vectors, atoms)
        self.scale = float(embedding.matrix[0])
        return embedding

    def fit(
        self, points: NDArray[Any], rows: TrainingRows, *, validation: bool = False
    ) -> tuple[Scorer, NDArray[Any]]:
        classifier = copy(self.classifier) if validation else self.classifier
        if self._refreshed and self._refreshed[0] is rows:
            chosen = self._refreshed[1]
        else:
            warm = hasattr(classifier, "coding_")
            iterations = self.settings.warm_iter if warm else self.settings.max_iter
            chosen, _ = self._learn(classifier, rows, iterations)
        if not validation:
            self._refreshed, self.error = None, classifier.reconstruction_error_
        dictionary = classifier.dictionary_
        scorer = replace(dictionary, gamma=dictionary.gamma / self.scale**2)
        return scorer, chosen[classifier.support_]

    def arrays(self) -> Arrays:
        """Leave out the codes. A restart must compute the distances anyway, and they cost more."""
        return {"scale": np.array(self.scale), "error": np.array(self.error)}

    def reconstruction_error(self) -> float:
        return self.error

    def _learn(
        self, classifier: KernelDictionaryClassifier, rows: TrainingRows, iterations: int
    ) -> tuple[Indices, NDArray[np.float32]]:
        """Fit `classifier`. Return the rows that it learned from, and their vectors."""
        chosen = balanced_subset(
            rows.y, -rows.ids, max(self.settings.max_samples, len(rows.classes))
        )
        vectors = rows.vectors(chosen)
        classifier.set_params(max_iter=iterations).fit(
            vectors, np.array(rows.classes)[rows.y[chosen]]
        )
        return chosen, vectors
