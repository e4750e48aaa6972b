"""One model version: everything that turns a chip into an answer, whole and immutable."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.answers import Prediction
from sarstream.errors import BadInput
from sarstream.features.base import Images
from sarstream.learning.calibration import probabilities
from sarstream.learning.embedding import Embedding
from sarstream.learning.novelty import Novelty
from sarstream.learning.references import References
from sarstream.learning.suspicion import suspicion
from sarstream.runtime.archive import pack, unpack
from sarstream.runtime.engines import ENGINES
from sarstream.runtime.engines.base import Scorer
from sarstream.runtime.presets import Preset

BLOCK = 32  # Chips whose distances are held at a time.
DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `Trainer.retrain`, `from_bytes` or `load`. Threads may share one."""

    preset: Preset
    counts: dict[str, int]  # Chips in each class, in the order of the scores.
    features: Any
    embedding: Embedding
    references: References
    support: int  # The scorer's support vectors are this many of the first references.
    scorer: Scorer
    head_starts: NDArray[np.float32]
    slope: float
    novelty: Novelty
    spacing: Sequence[float] | None = None  # The samples' pixel spacing, where they state one.

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.counts)

    def describe(self, images: Images) -> NDArray[np.float32]:
        """Return each chip's feature vector."""
        return np.asarray(self.features.transform(images))

    def assess(self, vectors: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return probabilities (n, classes), and novelty (n,), which is above 1 for the unknown."""
        if len(vectors) > BLOCK:
            blocks = [self.assess(vectors[i : i + BLOCK]) for i in range(0, len(vectors), BLOCK)]
            return np.vstack([p for p, _ in blocks]), np.hstack([n for _, n in blocks])
        vectors = np.array(vectors, np.float32, order="C")
        distances = self.references.distances(self.embedding(vectors))
        scores = self.scorer.scores(distances[:, : self.support])
        chances = probabilities(scores, self.head_starts, self.slope)
        return chances, self.novelty(vectors, distances, scores)

    def predictions(self, vectors: NDArray[Any], top: int = 5) -> list[Prediction]:
        """Return an answer for each feature vector, with the `top` most probable classes."""
        chances, novelties = self.assess(vectors)
        ranks = (-chances).argsort(kind="stable")[:, : max(top, 1)].tolist()
        classes = self.classes
        return [
            {
                "label": classes[order[0]],
                "confidence": row[order[0]],
                "unknown": distance > 1,
                "novelty": distance,
                "scores": {classes[k]: row[k] for k in order},
            }
            for order, row, distance in zip(
                ranks,
                chances.round(DIGITS).tolist(),
                novelties.round(DIGITS).tolist(),
                strict=True,
            )
        ]

    def classify(self, images: Images, top: int = 5) -> list[Prediction]:
        """Return an answer for each image."""
        return self.predictions(self.describe(images), top) if len(images) else []

    def nearest(self, vector: NDArray[Any], count: int) -> list[tuple[int, float]]:
        """Return the ids of the nearest samples that this model keeps, with their distances."""
        return self.references.nearest(self.embedding(vector[None])[0], count)

    def reconstruction(self, vector: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """Return pictures of the chip as the model sees it, and as the basis rebuilds it."""
        vector = np.asarray(vector, np.float32)
        seen, rebuilt = self.features.picture(vector), self.embedding.reconstruct(vector)
        return None if seen is None or rebuilt is None else (seen, self.features.picture(rebuilt))

    def basis_pictures(self) -> list[NDArray[Any]]:
        atoms = () if self.embedding.atoms is None else self.embedding.atoms
        return [picture for picture in map(self.features.picture, atoms) if picture is not None]

    def suspicion(
        self, ids: Sequence[int], vectors: NDArray[Any], labels: Sequence[str]
    ) -> tuple[NDArray[np.float64], list[str]]:
        """Score how wrong stored samples' labels look, from 0 to 1, and suggest other labels.

        Each sample is judged by its neighbours, without itself and its copies. Above ½, the
        suggested class is nearer than the sample's own.
        """
        if not len(ids):
            return np.empty(0), []
        index = {label: k for k, label in enumerate(self.classes)}
        y = np.array([index.get(label, -1) for label in labels])
        points = self.embedding(vectors)
        scores, suggested = suspicion(self.references, points, np.array(ids, np.int64), y)
        return scores, [self.classes[k] for k in suggested]

    def to_bytes(self) -> bytes:
        header = {
            "preset": self.preset.model_dump(mode="json"),
            "counts": self.counts,
            "support": self.support,
            "slope": self.slope,
            "head_starts": self.head_starts.tolist(),
            "spacing": self.spacing,
        }
        return pack(
            header,
            embedding=self.embedding.arrays(),
            references=self.references.arrays(),
            scorer=self.scorer.arrays(),
            novelty=self.novelty.arrays(),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpack(data, "model") as (header, parts):
            preset = Preset.model_validate(header["preset"])
            model = cls(
                preset,
                header["counts"],
                preset.make_features(),
                Embedding.from_arrays(parts["embedding"]),
                References.from_arrays(parts["references"]),
                header["support"],
                ENGINES[preset.engine["kind"]].scorer_type.from_arrays(parts["scorer"]),
                np.array(header["head_starts"], np.float32),
                header["slope"],
                Novelty.from_arrays(parts["novelty"]),
                header["spacing"],
            )
            # One answer proves that the parts fit together, and loads the compiled code.
            model.predictions(np.zeros((1, len(model.embedding.matrix)), np.float32))
            return model

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a file that holds `to_bytes()`, such as a version downloaded from the service."""
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from error
