"""The streaming learner: samples come, change and go, and each retrain gives a model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sarstream.errors import BadInput, DamagedModel
from sarstream.features.base import Images
from sarstream.learning.calibration import PRIOR_SLOPE, fit_slope, head_starts
from sarstream.learning.distances import lift
from sarstream.learning.embedding import Embedding
from sarstream.learning.novelty import PRIOR_RADIUS, Novelty, fit_radius
from sarstream.learning.references import References
from sarstream.runtime.archive import pack, unpack
from sarstream.runtime.held_out import held_out_scores
from sarstream.runtime.model import Model
from sarstream.runtime.points import Space, empty_scenes
from sarstream.runtime.presets import Preset
from sarstream.runtime.training_set import Samples

FOLD_AT = 1024  # Chips that wait for the basis until a retrain, and the most folded in at once.


class Trainer:
    """Holds the live samples' features and an engine. It is for one thread."""

    def __init__(self, preset: Preset, checkpoint: bytes | None = None, seed: int = 0) -> None:
        """Start afresh, or from a checkpoint: then `add` every live sample again."""
        self.preset = preset
        self.features = preset.make_features()
        self._voids = empty_scenes(self.features)
        self._samples = Samples(preset.training.rows_per_class)
        self._last_id = -1
        self._waiting: list[int] = []
        self._folded, self._folded_to = 0, -1
        self._support = 0
        # As of the last renewal: the space, the calibration, and who was in which class.
        self._space: Space | None = None
        self._slope, self._radius = PRIOR_SLOPE, PRIOR_RADIUS
        self._census: dict[str, NDArray[np.int64]] = {}
        if checkpoint is None:
            self.engine = preset.make_engine(seed, {})
        else:
            self._restore(checkpoint, seed)

    def __contains__(self, sample: int) -> bool:
        return sample in self._samples.labels

    def __len__(self) -> int:
        return len(self._samples.labels)

    def describe(self, images: Images, labels: Sequence[str]) -> list[NDArray[np.float16]]:
        """Return each chip's rows: its own vector, then copies while its class is small."""
        if len(images) != len(labels):
            raise BadInput(
                f"There are {len(images)} chips and {len(labels)} labels. Give one each."
            )
        held, coming = self._samples.counts, Counter(labels)
        classes = len(held) + sum(label not in held for label in coming)
        described = []
        for image, label in zip(images, labels, strict=True):
            views = self.features.transform([image])
            if copies := self._samples.views(held[label] + coming[label], classes) - 1:
                views = np.vstack([views, self.features.copies(image, copies)])
            described.append(views.astype(np.float16))
        return described

    def add(
        self, ids: Sequence[int], described: Sequence[NDArray[np.float16]], labels: Sequence[str]
    ) -> None:
        """Hold new samples, whose ids must rise. Those of a checkpoint are not folded in again."""
        samples = list(zip(map(int, ids), described, map(str, labels), strict=True))
        if (np.diff([self._last_id, *ids]) <= 0).any():
            raise BadInput(f"Sample ids must rise, and the last was {self._last_id}. Sort them.")
        for sample, views, label in samples:
            self._samples.add(sample, views, label)
            self._last_id = sample
            if sample > self._folded_to:
                self._waiting.append(sample)
            if len(self._waiting) == FOLD_AT:
                self.fold()

    def learn(self, images: Images, labels: Sequence[str]) -> range:
        """Describe chips and add them. Return the ids that they were given."""
        first = max(self._last_id, self._folded_to, 0) + 1
        ids = range(first, first + len(images))
        self.add(ids, self.describe(images, labels), labels)
        return ids

    def relabel(self, ids: Sequence[int], labels: Sequence[str]) -> None:
        """Move samples to other classes. Ids that are not held are passed over."""
        for sample, label in zip(ids, labels, strict=True):
            if sample in self:
                self._samples.relabel(sample, str(label))

    def remove(self, ids: Sequence[int]) -> None:
        """Forget samples. Ids that are not held are passed over."""
        for sample in ids:
            if sample in self:
                self._samples.remove(sample)

    def retrain(self) -> Model | None:
        """Return a model of the live samples, or None while they are of fewer than two classes."""
        if len(self._samples.counts) < 2:
            return None
        self.fold()
        rows = self._samples.rows()
        chips = rows.select(rows.original)
        census = {label: chips.ids[chips.y == k] for k, label in enumerate(rows.classes)}
        if self._space is None or self._outdated(census):
            # Should this retrain fail, the next must renew as well.
            self._census, self._space = {}, None
            self._space = self._new_space(self.engine.renew(rows))
        points = self._space.place(rows)
        scorer, support = self.engine.fit(points, rows)
        training = self.preset.training
        drawn = rows.spread(max(training.max_references, len(census)))
        kept = np.concatenate([support, np.setdiff1d(drawn, support)])
        # A chip's last coordinate is 0, so only the references' lengths need to hold theirs.
        lifted = np.delete(lift(points[kept]), -3, axis=0)
        references = References(lifted, rows.ids[kept], rows.y[kept])
        starts = head_starts(rows.counts, training.head_start)
        if not self._census:
            held, scores = held_out_scores(self.engine, points, rows)
            ids, y = rows.ids[held], rows.y[held]
            self._slope = fit_slope(scores + starts, y)
            self._radius = fit_radius(
                references, points[held, :-1], ids, y, scores, training.doubt, training.known_share
            )
            self._census = census
        self._support = len(support)
        return Model(
            preset=self.preset,
            counts=dict(zip(rows.classes, rows.counts.tolist(), strict=True)),
            features=self.features,
            embedding=self._space.embedding,
            references=references,
            support=len(support),
            scorer=scorer,
            head_starts=starts,
            slope=self._slope,
            novelty=Novelty(self._radius, training.doubt, self._voids, self._space.clearings),
        )

    def figures(self) -> dict[str, float]:
        figures = {"folded": self._folded, "support_vectors": self._support}
        return {"reconstruction_error": 0.0, **figures, **self.engine.figures()}

    def checkpoint(self) -> bytes:
        """Return what was learned, without the samples' features."""
        self.fold()
        header = {
            "fingerprint": self.preset.fingerprint,
            "folded": [self._folded, self._folded_to],
            "calibration": [self._slope, self._radius],
            "classes": list(self._census),
        }
        return pack(
            header,
            engine=self.engine.arrays(),
            embedding=self._space.embedding.arrays() if self._space else {},
            census={str(k): ids for k, ids in enumerate(self._census.values())},
        )

    def _restore(self, checkpoint: bytes, seed: int) -> None:
        with unpack(checkpoint, "checkpoint") as (header, parts):
            if header["fingerprint"] != self.preset.fingerprint:
                raise DamagedModel("The checkpoint has other settings. Start again without it.")
            self.engine = self.preset.make_engine(seed, parts["engine"])
            self._folded, self._folded_to = header["folded"]
            self._slope, self._radius = header["calibration"]
            self._census = {c: parts["census"][str(k)] for k, c in enumerate(header["classes"])}
            if self._census:
                self._space = self._new_space(Embedding.from_arrays(parts["embedding"]))

    def fold(self) -> None:
        """Update the basis with the chips that wait. A retrain begins with this."""
        live = [self._samples.described[sample][0] for sample in self._waiting if sample in self]
        if live:
            self.engine.fold(np.array(live, np.float32))
            self._folded, self._folded_to = self._folded + len(live), self._waiting[-1]
        self._waiting = []

    def _new_space(self, embedding: Embedding) -> Space:
        return Space(embedding, self._voids, self.preset.training.copy_offset)

    def _outdated(self, census: dict[str, NDArray[np.int64]]) -> bool:
        """Tell whether enough has changed since the last renewal to pay for another."""
        nobody = np.empty(0, np.int64)
        changed = sum(
            len(np.setxor1d(census.get(label, nobody), self._census.get(label, nobody), True))
            for label in {*census, *self._census}
        )
        return changed > self.preset.training.renew_after * sum(map(len, self._census.values()))
