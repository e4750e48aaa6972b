"""What lasts from one refresh to the next: the embedding, its engine, and the calibration."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.calibration import class_biases, fit_inverse_temperature
from sarstream.learning.embedding import Embedding
from sarstream.learning.novelty import PRIOR_RADIUS, Novelty, class_widths, fit_radius
from sarstream.learning.references import References
from sarstream.runtime.empty_scenes import EmptyScenes
from sarstream.runtime.engines.base import Engine, Scorer
from sarstream.runtime.held_out import held_out_scores
from sarstream.runtime.model import FEW_CHIPS, Model
from sarstream.runtime.other_ground import OtherGround
from sarstream.runtime.points import PointCache
from sarstream.runtime.presets import Preset
from sarstream.runtime.training_rows import TrainingRows

ClassMembers = Mapping[str, NDArray[np.int64]]  # The sample ids in each class.


class Refresh:
    """Trains models in one embedding. Only new rows are projected, and the classifier follows."""

    def __init__(
        self,
        preset: Preset,
        engine: Engine,
        embedding: Embedding,
        empty_scenes: NDArray[np.float32],
        members: ClassMembers,
    ) -> None:
        self.engine, self.embedding, self.members = engine, embedding, members
        self.size = sum(map(len, members.values()))
        self.inverse_temperature, self.radius = 1.0, PRIOR_RADIUS
        self._preset, self._scenes = preset, EmptyScenes(embedding.weigh(empty_scenes))
        self._cache = PointCache(embedding, engine.precision, preset.training.copy_offset)
        self._ground_cache = PointCache(embedding, engine.precision, 0)

    @classmethod
    def make(
        cls,
        preset: Preset,
        engine: Engine,
        empty_scenes: NDArray[np.float32],
        rows: TrainingRows,
        ground_rows: TrainingRows | None,
        afresh: bool,
    ) -> Self:
        """Do a refresh. It changes none of its arguments, so it can run in another thread."""
        refresh = cls(preset, *engine.refreshed(rows, afresh=afresh), empty_scenes, _members(rows))
        refresh._calibrate(refresh.engine.rows_to_learn(rows))
        refresh._fit_other_ground(ground_rows)
        return refresh

    def changes(self, rows: TrainingRows, pool: Set[int]) -> tuple[int, int]:
        """Count the samples that joined a class since this refresh, and those that left one.

        An inferred label that was withdrawn is no correction, so it counts like one that was added.
        A class that was only renamed has not changed.
        """
        members, none = _members(rows), np.empty(0, np.int64)
        before = _renamed(self.members, rows)
        joined = sum(
            len(np.setdiff1d(ids, before.get(c, none), True)) for c, ids in members.items()
        )
        left = np.hstack(
            [none, *(np.setdiff1d(ids, members.get(c, none), True) for c, ids in before.items())]
        )
        withdrawn = sum(id in pool for id in left.tolist())
        return joined + withdrawn, len(left) - withdrawn

    def model(
        self, rows: TrainingRows, ground_rows: TrainingRows | None, counts: Mapping[str, int]
    ) -> Model:
        """Return a model of these rows. `counts` has the number of given labels in each class."""
        rows, training = self.engine.rows_to_learn(rows), self._preset.training
        points, scorer, support, kept = self._fit(rows)
        # A small class's wide radius lets in some unknown objects. That uses up the margin.
        radius = self.radius * (training.margin if rows.counts.min() >= FEW_CHIPS else 1)
        scenes, widths = self._scenes, class_widths(rows.counts)
        return Model(
            preset=self._preset,
            counts=dict(sorted(counts.items())),
            embedding=self.embedding,
            references=self._references(points, rows, kept),
            support=support,
            scorer=scorer,
            class_biases=class_biases(rows.counts, training.head_start),
            inverse_temperature=self.inverse_temperature,
            novelty=Novelty(radius, training.doubt, scenes.vectors, scenes.radii, widths),
            choices=self.engine.choices(),
            other_ground=self._fit_other_ground(ground_rows),
        )

    def _fit(self, rows: TrainingRows) -> tuple[NDArray[Any], Scorer, int, NDArray[np.intp]]:
        """Return the points, the scorer, the size of its support, and the references' rows."""
        points = self._cache.points(rows, self._scenes)
        scorer, support = self.engine.fit(points, rows)
        drawn = rows.balanced_chips(max(self._preset.training.max_references, len(rows.classes)))
        return points, scorer, len(support), np.concatenate([support, np.setdiff1d(drawn, support)])

    def _calibrate(self, rows: TrainingRows) -> None:
        points, _, _, kept = self._fit(rows)
        held, scores = held_out_scores(self.engine, points, rows)
        training, y = self._preset.training, rows.y[held]
        scores += class_biases(rows.counts, training.head_start)
        self.inverse_temperature = fit_inverse_temperature(scores, y)
        self.radius = fit_radius(
            replace(self._references(points, rows, kept), ids=rows.groups[kept]),
            points[held, :-1],
            rows.groups[held],
            y,
            scores,
            class_widths(rows.counts),
            training.doubt,
            training.known_share,
        )

    def _fit_other_ground(self, rows: TrainingRows | None) -> OtherGround | None:
        """It is of no use if the object has no weight."""
        if not rows or "object" not in self.engine.choices().get("weights", ()):
            return None
        points = self._ground_cache.points(rows)
        scorer, support = self.engine.fit(points, rows)
        return OtherGround(self._references(points, rows, support), scorer)

    def _references(self, points: NDArray[Any], rows: TrainingRows, kept: Any) -> References:
        return References.of(points[kept], rows.ids[kept], rows.y[kept], self.engine.precision)


def _members(rows: TrainingRows) -> ClassMembers:
    ids, y = rows.ids[rows.original], rows.y[rows.original]
    return {label: ids[y == k] for k, label in enumerate(rows.classes)}


def _renamed(before: ClassMembers, rows: TrainingRows) -> ClassMembers:
    """If most of a class that is gone now lies in a new class, give it that class's name."""
    renamed = dict(before)
    for old in sorted(before.keys() - set(rows.classes)):
        now = np.bincount(rows.y[rows.original & np.isin(rows.ids, before[old])], minlength=1)
        if 2 * now.max() > len(before[old]) and (new := rows.classes[now.argmax()]) not in renamed:
            renamed[new] = renamed.pop(old)
    return renamed
