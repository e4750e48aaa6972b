"""The supervised kernel dictionary, warm-started from one retrain to the next."""

from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.dictionary.classifier import KernelDictionaryClassifier
from sarstream.learning.embedding import Embedding
from sarstream.learning.rounding import Precision
from sarstream.learning.sampling import Indices, balanced_subset
from sarstream.runtime.engines.base import Arrays, Layout, Scorer
from sarstream.runtime.engines.settings import DictionarySettings
from sarstream.runtime.training_rows import TrainingRows


def make_classifier(settings: DictionarySettings) -> KernelDictionaryClassifier:
    return KernelDictionaryClassifier(**settings.model_dump(exclude={"warm_iter", "max_samples"}))


class DictionaryEngine:
    """Learns from the feature vectors and not the points, so its cached distances stay valid."""

    precision: ClassVar[Precision] = np.int16

    def __init__(
        self, settings: DictionarySettings, layout: Layout, seed: int, arrays: Arrays
    ) -> None:
        self.settings = settings
        self.classifier = make_classifier(settings).set_params(warm_start=True)
        self.scale = float(arrays["scale"]) if arrays else 1.0  # Of the latest embedding.
        self.error = float(arrays["error"]) if arrays else 0.0
        # The latest rows, and those that were chosen from them.
        self._learned: tuple[TrainingRows, Indices] | None = None

    def partial_fit(self, vectors: NDArray[Any]) -> None:
        """Do nothing: a supervised dictionary has no use for a chip without its label."""

    def choices(self) -> dict[str, Any]:
        return {}

    def rows_to_learn(self, rows: TrainingRows) -> TrainingRows:
        return rows

    def refreshed(self, rows: TrainingRows, *, afresh: bool) -> tuple[Self, Embedding]:
        """Train fully. The embedding only scales the vectors, and holds a picture of each atom."""
        engine = copy(self)
        engine.classifier = copy(self.classifier)
        chosen, vectors = self._learn(engine.classifier, rows, self.settings.max_iter)
        weights = engine.classifier.coding_.Z.clip(0) ** 2 + 1e-12
        atoms = (weights / weights.sum(axis=0)).T @ vectors
        embedding = Embedding.standardised(np.ones(vectors.shape[1], np.int8), vectors, atoms)
        engine._learned, engine.scale = (rows, chosen), float(embedding.factors[0])
        return engine, embedding

    def fit(
        self, points: NDArray[Any], rows: TrainingRows, *, validation: bool = False
    ) -> tuple[Scorer, NDArray[Any]]:
        classifier = copy(self.classifier) if validation else self.classifier
        if self._learned and self._learned[0] is rows:
            chosen = self._learned[1]
        else:
            warm = hasattr(classifier, "coding_")
            iterations = self.settings.warm_iter if warm else self.settings.max_iter
            chosen, _ = self._learn(classifier, rows, iterations)
        if not validation:
            self._learned, self.error = (rows, chosen), classifier.reconstruction_error_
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
