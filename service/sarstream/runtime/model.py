"""One model version: everything that turns a chip into an answer. It never changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.errors import BadInput
from sarstream.formats import ChipReader, Source, to_uploads
from sarstream.formats.spacing import Spacing
from sarstream.learning.calibration import softmax
from sarstream.learning.embedding import Embedding
from sarstream.learning.novelty import Novelty
from sarstream.learning.references import References
from sarstream.learning.suspicion import suspicion
from sarstream.records import Prediction, Scale
from sarstream.runtime.archive import pack, unpack
from sarstream.runtime.engines import ENGINES
from sarstream.runtime.engines.base import Scorer
from sarstream.runtime.other_ground import FAMILIAR, OtherGround
from sarstream.runtime.presets import Preset

FEW_CHIPS = 30  # A class with fewer chips than this cannot be relied on.
BLOCK, BATCH = 32, 128  # Pixels, and distances, are held for this many chips at a time.
DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model, which classifies chips without a service.

    Get one from `Trainer.retrain`, or load a version that was downloaded from the service with
    `Model.load` or `Model.from_bytes`. A model never changes, so threads may share one.

    Attributes
    ----------
    preset : Preset
        The settings that it was trained with.
    classes : tuple of str
        The labels that it can give, sorted.
    counts : dict of str to int
        The number of training chips in each class.
    spacing : (float, float) or None
        The training chips' pixel spacing in metres, if they stated one.
    sent_scale : "intensity", "db" or None
        The scale that training chips were sent under, if it was not amplitude.
    choices : dict
        What the learner chose from the data: the `weights`, and the kernel's `gamma`.

    Examples
    --------
    >>> from sarstream import Model, Trainer, simulate
    >>> images, labels = simulate(10, classes=2)
    >>> trainer = Trainer("sar")
    >>> ids = trainer.learn(images, labels)
    >>> model = Model.from_bytes(trainer.retrain().to_bytes())
    >>> model.classes
    ('tank', 'truck')
    >>> [answer] = model.classify(images[:1])
    >>> answer["label"] == labels[0], answer["unknown"]
    (True, False)
    """

    preset: Preset
    counts: dict[str, int]  # In the order of the scores.
    embedding: Embedding
    references: References
    support: int  # The first this many references are the scorer's support.
    scorer: Scorer
    class_biases: NDArray[np.float32]
    inverse_temperature: float
    novelty: Novelty
    spacing: Spacing | None = None
    sent_scale: Scale | None = None
    choices: dict[str, Any] = field(default_factory=dict)
    other_ground: OtherGround | None = None
    turn: bool = True  # Whether SICD chips are turned so that their shadows fall upwards.

    @cached_property
    def features(self) -> Any:
        """Computes the descriptions that have a weight, and leaves zeros for the others."""
        features = self.preset.make_features()
        return features.only(self.choices["weights"]) if self.choices else features

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.counts)

    @cached_property
    def _is_small(self) -> NDArray[np.bool_]:
        return np.array(list(self.counts.values())) < FEW_CHIPS

    @property
    def dimension(self) -> int:
        """The length d of a feature vector."""
        return self.embedding.dimension

    @cached_property
    def reader(self) -> ChipReader:
        """Reads chips as this model needs them."""
        return self.preset.make_reader(self.spacing, self.sent_scale, turn=self.turn)

    def classify(
        self,
        chips: Iterable[Source],
        top: int = 5,
        *,
        scale: Scale | None = None,
        band: str | int | None = None,
    ) -> list[Prediction]:
        """Classify chips, after the same checks that the service makes.

        Parameters
        ----------
        chips : list of paths, bytes, arrays or `Chip`s, or an array of shape (n, H, W)
            An array is (H, W), (H, W, 3) for colour, or (H, W, B) with B bands. A
            stack counts as one chip for each slice.
        top : int, default=5
            How many classes each answer's `scores` holds.
        scale : "amplitude", "intensity", "db" or None, default=None
            What the pixels measure, where a file does not say. Without it, an array is amplitude.
        band : str, int or None, default=None
            The one band to take from each chip, by name or by number from 1.

        Returns
        -------
        list of dict
            For each chip: its `label`, `confidence`, `unknown`, `novelty`, `few_chips` and
            `scores`.

        Raises
        ------
        BadInput, TooLarge
            If a chip cannot be used. The message names the chip and the cause.
        """
        return self.predictions(self.describe(chips, scale=scale, band=band), top)

    def describe(
        self, chips: Iterable[Source], *, scale: Scale | None = None, band: str | int | None = None
    ) -> NDArray[np.float32]:
        """Return the feature vectors (n, d) of chips, which are given as for `classify`."""
        uploads = to_uploads(chips, scale, bands=self.preset.input.bands, band=band)
        pixels = (chip.pixels for chip in self.reader.read_all(uploads))
        blocks = []
        while block := list(islice(pixels, BLOCK)):
            blocks.append(self.features.transform(block))
        return np.concatenate(blocks) if blocks else np.empty((0, self.dimension), np.float32)

    def assess(self, vectors: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Map feature vectors (n, d) to probabilities (n, classes) and novelty (n,)."""
        if len(vectors) > BATCH:
            blocks = [self.assess(vectors[i : i + BATCH]) for i in range(0, len(vectors), BATCH)]
            return np.vstack([p for p, _ in blocks]), np.hstack([n for _, n in blocks])
        biases, second = self.class_biases, self.other_ground
        weighted = self.embedding.weigh(vectors)
        points = self.embedding.project(weighted)
        scores, novelty, nearest = self._first_opinion(weighted, points)
        if second and novelty.max(initial=0) > FAMILIAR:
            # A small class cannot spare its contrast, so the second does not overrule it.
            far = (novelty > FAMILIAR) & ~self._is_small[(scores + biases).argmax(axis=1)]
            own = second.references.distances(points[far])
            its_scores = second.scorer.scores(own)
            share = second.share(its_scores, own.min(axis=1), nearest[far])
            scores[far] += share[:, None] * (its_scores - scores[far])
            its_novelty = self.novelty(weighted[far], own, second.references.y, scores[far], biases)
            novelty[far] -= share * np.maximum(novelty[far] - its_novelty, 0)
        return softmax(scores, biases, self.inverse_temperature), novelty

    def _first_opinion(self, weighted: NDArray[Any], points: NDArray[Any]) -> tuple[Any, ...]:
        """Return the scores, the novelty, and the squared distances to the nearest references."""
        distances = self.references.distances(points)
        scores = self.scorer.scores(distances)
        novelty = self.novelty(weighted, distances, self.references.y, scores, self.class_biases)
        return scores, novelty, distances.min(axis=1)

    def predictions(self, vectors: NDArray[Any], top: int = 5) -> list[Prediction]:
        """Return an answer for each feature vector, with the `top` most probable classes."""
        if not len(vectors):
            return []
        probabilities, novelties = self.assess(vectors)
        ranks = (-probabilities).argsort(kind="stable")[:, : max(top, 1)].tolist()
        classes = self.classes
        return [
            {
                "label": classes[order[0]],
                "confidence": row[order[0]],
                "unknown": novelty > 1,
                "novelty": novelty,
                "few_chips": bool(self._is_small[order[0]]),
                "scores": {classes[k]: row[k] for k in order},
            }
            for order, row, novelty in zip(
                ranks,
                probabilities.round(DIGITS).tolist(),
                novelties.round(DIGITS).tolist(),
                strict=True,
            )
        ]

    def nearest(self, vector: NDArray[Any], count: int) -> list[tuple[int, float]]:
        """Return the `count` training samples nearest a feature vector (d,), as (id, distance)."""
        return self.references.nearest(self.embedding(vector[None])[0], count)

    def reconstruction(self, vector: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """Return two pictures of a chip: as the model sees it, and as the basis rebuilds it."""
        if (both := self.embedding.reconstruct(vector)) is None:
            return None
        return self.features.picture(both[0]), self.features.picture(both[1])

    def basis_pictures(self) -> list[NDArray[Any]]:
        """Return a picture of each atom."""
        return [self.features.picture(atom) for atom in self.embedding.atom_vectors()]

    def suspicion(
        self, ids: Sequence[int], points: NDArray[Any], labels: Sequence[str]
    ) -> tuple[NDArray[np.float64], list[str]]:
        """Score how wrong stored samples' labels look, from 0 to 1, and suggest other labels.

        Each sample's point in the embedding is compared with its neighbours, leaving out itself
        and its augmentations. Above ½, the suggested class is nearer than the sample's own.
        """
        if not len(ids):
            return np.empty(0), []
        index = {label: k for k, label in enumerate(self.classes)}
        y = np.array([index.get(label, -1) for label in labels])
        scores, others = suspicion(self.references, self.support, points, np.asarray(ids), y)
        return scores, [self.classes[k] for k in others.tolist()]

    def to_bytes(self) -> bytes:
        """Return the model as an .npz file, which holds no code and no pickled objects."""
        header = {
            "preset": self.preset.model_dump(mode="json"),
            "counts": self.counts,
            "support": self.support,
            "slope": self.inverse_temperature,
            "head_starts": self.class_biases.tolist(),
            "spacing": self.spacing,
            "sent_scale": self.sent_scale,
            "choices": self.choices,
            "turn": self.turn,
        }
        return pack(
            header,
            embedding=self.embedding.arrays(),
            references=self.references.arrays(),
            scorer=self.scorer.arrays(),
            novelty=self.novelty.arrays(),
            **(self.other_ground.parts() if self.other_ground else {}),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` returned. Raises UnreadableModel if this release cannot use it."""
        with unpack(data, "model") as (header, parts):
            preset = Preset.model_validate(header["preset"])
            scorer_type = ENGINES[preset.engine["kind"]].scorer_type
            model = cls(
                preset=preset,
                counts=header["counts"],
                embedding=Embedding.from_arrays(parts["embedding"]),
                references=References.from_arrays(parts["references"]),
                support=header["support"],
                scorer=scorer_type.from_arrays(parts["scorer"]),
                class_biases=np.array(header["head_starts"], np.float32),
                inverse_temperature=header["slope"],
                novelty=Novelty.from_arrays(parts["novelty"]),
                spacing=header["spacing"],
                sent_scale=header.get("sent_scale"),
                choices=header.get("choices", {}),
                other_ground=OtherGround.from_parts(parts, scorer_type),
                turn=header.get("turn", False),
            )
            # Classifying shows that the parts fit together, and loads the compiled code.
            chips = [np.ones(preset.chip_shape(16), kind) for kind in (np.uint8, np.float32)]
            model.predictions(model.features.transform(chips), top=len(model.classes))
            return model

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a model file, such as a version that was downloaded from the service."""
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from error
