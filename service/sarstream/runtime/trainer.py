"""Learn from samples that are added, relabelled and removed. Each retrain gives a model."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sarstream.errors import BadInput, UnreadableModel
from sarstream.formats import Source, to_uploads
from sarstream.formats.spacing import Spacing
from sarstream.learning.calibration import (
    class_biases,
    fit_inverse_temperature,
)
from sarstream.learning.distances import lift
from sarstream.learning.embedding import Embedding
from sarstream.learning.novelty import PRIOR_RADIUS, Novelty, class_widths, fit_radius
from sarstream.learning.references import References
from sarstream.records import Scale, Upload
from sarstream.runtime.archive import pack, unpack
from sarstream.runtime.held_out import held_out_scores
from sarstream.runtime.model import Model
from sarstream.runtime.other_ground import GROUND_CHIPS, OtherGround
from sarstream.runtime.points import PointCache, empty_scenes
from sarstream.runtime.pool import Pool, Suggestion
from sarstream.runtime.pool_graph import MAX_POOLED, POOL_ROWS
from sarstream.runtime.presets import DEFAULT_PRESET, Preset, load_preset
from sarstream.runtime.training_set import FEW_CHIPS, SampleVectors, TrainingSet

BASIS_BATCH = 1024  # The basis is updated at each retrain, or when this many new chips are waiting.
# Towards a refresh, a deleted or relabelled sample counts as this many new ones. New samples are
# like the old, but even a few wrong labels distort the calibration.
CORRECTION_WEIGHT = 20

T = TypeVar("T")
ClassMembers = dict[str, NDArray[np.int64]]  # The sample ids in each class.


class Trainer:
    """Learns from labelled chips inside your process, as the service's learner does.

    Add chips with `learn`, correct them with `relabel` and `remove`, and call `retrain` for a
    model. A trainer holds every sample's features in memory. Use it from one thread at a time.

    Parameters
    ----------
    preset : str or Preset, default="sar"
        A preset's name: "sar", "sar-paper", "optical" or "optical-paper". To change its settings,
        pass the result of `load_preset`.
    checkpoint : bytes or None, default=None
        What `checkpoint()` returned. To continue from it, `add` each sample under its old id.
    seed : int, default=0
        The seed from which the basis starts.

    Attributes
    ----------
    preset : Preset
        The settings in use.
    dimension : int
        The length d of a feature vector.

    Examples
    --------
    >>> from sarstream import Trainer, simulate
    >>> images, labels = simulate(10, classes=2)
    >>> trainer = Trainer("sar")
    >>> ids = trainer.learn(images, labels)
    >>> trainer.retrain().counts
    {'tank': 10, 'truck': 10}
    >>> trainer.relabel(ids[:1], "bus")
    >>> trainer.retrain().classes
    ('bus', 'tank', 'truck')
    """

    def __init__(
        self, preset: Preset | str = DEFAULT_PRESET, checkpoint: bytes | None = None, seed: int = 0
    ) -> None:
        self.preset = load_preset(preset) if isinstance(preset, str) else preset
        self.features = self.preset.make_features()
        self._empty_scenes = empty_scenes(self.features, self.preset.chip_shape(96))
        self.dimension: int = self._empty_scenes.shape[1]
        self._samples = TrainingSet(
            self.preset.training.rows_per_class, self.dimension, self.features
        )
        self._pool = Pool(self._samples, self.features)
        self._pool_files: dict[int, Upload] = {}  # To compute more augmentations once labelled.
        self._spacings: dict[int, Spacing] = {}  # Of the samples that state one, oldest first.
        self._scales: dict[int, Scale] = {}  # Likewise, of those sent as intensity or db.
        self._last_id = -1
        self._not_in_basis: list[int] = []
        self.chips_in_basis, self._last_id_in_basis = 0, -1
        # A refresh sets these, and they last until the next one.
        self._cache: PointCache | None = None
        self._ground_cache: PointCache
        self._inverse_temperature, self._radius = 1.0, PRIOR_RADIUS
        self._choices: dict[str, Any] = {}
        self._members_at_refresh: ClassMembers = {}
        self._choice_steps: Iterator[None] | None = None  # What is left of a choice under way.
        if checkpoint is None:
            self.engine = self.preset.make_engine(seed, {})
        else:
            self._restore(checkpoint, seed)

    def __contains__(self, sample: int) -> bool:
        return sample in self._samples.vectors

    def __len__(self) -> int:
        return len(self._samples.vectors)

    def learn(
        self,
        chips: Iterable[Source],
        labels: str | Sequence[str],
        *,
        scale: Scale | None = None,
        band: str | int | None = None,
    ) -> range:
        """Add labelled chips. If one is refused, none is added.

        Parameters
        ----------
        chips : list of paths, bytes, arrays or `Chip`s, or an array of shape (n, H, W)
            They are read and checked as in `Model.classify`.
        labels : str, or list of n str
            One label for all the chips, or one for each.
        scale : "amplitude", "intensity", "db" or None, default=None
            What the pixels measure, where a file does not say. Without it, an array is amplitude.
        band : str, int or None, default=None
            The one band to take from each chip, by name or by number from 1.

        Returns
        -------
        range
            The ids of the new samples, for `relabel` and `remove`.
        """
        uploads = to_uploads(chips, scale, bands=self.preset.input.bands, band=band)
        return self._learn(uploads, _one_each(labels, len(uploads)))

    def pool(
        self, chips: Iterable[Source], *, scale: Scale | None = None, band: str | int | None = None
    ) -> range:
        """Add chips without labels, which are given as for `learn`, and return their ids.

        They update the basis, and labels spread to them where that helps. `suggest` tells which
        to label next, and `relabel` labels them.
        """
        uploads = to_uploads(chips, scale, bands=self.preset.input.bands, band=band)
        ids = self._learn(uploads, [None] * len(uploads))
        self._pool_files |= zip(ids, uploads, strict=True)
        return ids

    def suggest(self, count: int = 10, skipped: Collection[int] = ()) -> list[Suggestion]:
        """Return the pool samples that are most worth labelling, the best first.

        Parameters
        ----------
        count : int, default=10
            The most to return. They are chosen to differ from each other.
        skipped : collection of int, default=()
            The ids of samples to leave out. Chips like them are suggested later too.

        Returns
        -------
        list of dict
            For each: its `id`, a `suggested` label or None, and its `neighbours` as (id, distance).
        """
        return self._pool.suggest(count, skipped)

    @property
    def labels(self) -> Mapping[int, str]:
        """The labels that were given, by id."""
        return self._samples.labels

    @property
    def inferred(self) -> Mapping[int, str]:
        """The labels under which the next model learns some of the pool's samples, by id."""
        return self._pool.inferred

    def _learn(self, uploads: Sequence[Upload], labels: Sequence[str | None]) -> range:
        described = list(self._describe(uploads, labels))
        first = max(self._last_id, self._last_id_in_basis, 0) + 1
        ids = range(first, first + len(uploads))
        self.add(ids, [vectors for vectors, *_ in described], labels)
        for id, (_, spacing, sent) in zip(ids, described, strict=True):
            if spacing:
                self._spacings[id] = spacing
            if sent in ("intensity", "db"):
                self._scales[id] = sent
        return ids

    def describe(
        self,
        chips: Iterable[Source],
        labels: Sequence[str | None],
        *,
        scale: Scale | None = None,
        band: str | int | None = None,
    ) -> list[SampleVectors]:
        """Return an array (rows, d) for each chip, to pass to `add`.

        The first row is the chip's feature vector. While its class is small, more rows follow for
        its augmentations, and for the chip on other ground.
        """
        uploads = to_uploads(chips, scale, bands=self.preset.input.bands, band=band)
        return [vectors for vectors, *_ in self._describe(uploads, _one_each(labels, len(uploads)))]

    def add(
        self, ids: Sequence[int], vectors: Sequence[SampleVectors], labels: Sequence[str | None]
    ) -> None:
        """Add samples from `describe`, under ids that you choose and that are not in use.

        A sample with the label None goes into the pool.
        """
        samples = list(zip(map(int, ids), vectors, labels, strict=True))
        if len(set(ids)) < len(ids) or any(sample in self for sample in ids):
            raise BadInput("A sample id is already in use. Give each sample its own id.")
        for sample, rows, label in samples:
            self._samples.add(sample, rows, None if label is None else str(label))
            self._last_id = max(self._last_id, sample)
            if sample > self._last_id_in_basis:  # A checkpoint's basis already has the older ones.
                self._not_in_basis.append(sample)
            if len(self._not_in_basis) == BASIS_BATCH:
                self.update_basis()

    def relabel(self, ids: Sequence[int], labels: str | Sequence[str]) -> None:
        """Give samples one new label, or one each. This is also how a pool sample gets its label.

        Ids that the trainer lacks are ignored.
        """
        for sample, label in zip(ids, _one_each(labels, len(ids)), strict=True):
            if sample in self:
                vectors = self._samples.remove(sample)
                if upload := self._pool_files.pop(sample, None):
                    [(vectors, _, _)] = self._describe([upload], [label])
                self._samples.add(sample, vectors, str(label))

    def remove(self, ids: Sequence[int]) -> None:
        """Forget samples. Ids that the trainer lacks are ignored."""
        for sample in ids:
            if sample in self:
                self._samples.remove(sample)
                self._pool_files.pop(sample, None)
                self._spacings.pop(sample, None)
                self._scales.pop(sample, None)

    def update_basis(self) -> None:
        """Update the basis with the chips that it has not seen. `retrain` starts with this."""
        new = [self._samples.vectors[id][0] for id in self._not_in_basis if id in self]
        if new:
            self.engine.partial_fit(np.array(new, np.float32))
            self.chips_in_basis += len(new)
            self._last_id_in_basis = max(self._not_in_basis)
        self._not_in_basis = []

    def retrain(self, *, choose: bool = True) -> Model | None:
        """Return a model of the samples, or None while there are fewer than two classes.

        Once enough samples have changed, this also does a refresh: it chooses the descriptions'
        weights and the kernel's width again, switches to the current basis, projects every row
        again, and calibrates confidence and novelty again.

        Parameters
        ----------
        choose : bool, default=True
            If false, the model does not wait for a new choice, which is left to `choose_step`.
        """
        if len(self._samples.counts) < 2:
            return None
        self.update_basis()
        inferred, training = self.inferred, self.preset.training
        rows = self._samples.rows(inferred)
        chips = rows.select(rows.original)
        members = {label: chips.ids[chips.y == k] for k, label in enumerate(rows.classes)}
        added, corrected = self._changes(members)
        allowed = training.renew_after * sum(map(len, self._members_at_refresh.values()))
        if is_due := added + CORRECTION_WEIGHT * corrected > allowed:
            afresh = CORRECTION_WEIGHT * corrected > added
            self._choice_steps = self.engine.reconsider(rows, afresh=afresh)
        while choose and self.choose_step():
            pass
        if self._cache is None or is_due or self.has_new_choice:
            # Clear these first, so that the next retrain refreshes too if this one fails.
            self._members_at_refresh, self._cache = {}, None
            self._cache, self._ground_cache = self._new_caches(self.engine.refresh(rows))
            self._choices = self.engine.choices()
        rows = self.engine.rows_to_learn(rows)
        points = self._cache.points(rows)
        scorer, support = self.engine.fit(points, rows)

        drawn = rows.balanced_chips(max(training.max_references, len(members)))
        kept = np.concatenate([support, np.setdiff1d(drawn, support)])
        references = _references(points, rows.ids, rows.y, kept)
        references = replace(references, ids=self._pool.mark_inferred(references.ids))
        biases, widths = class_biases(rows.counts, training.head_start), class_widths(rows.counts)

        if not self._members_at_refresh:
            held, scores = held_out_scores(self.engine, points, rows)
            groups, y = rows.groups[held], rows.y[held]
            scores += biases
            self._inverse_temperature = fit_inverse_temperature(scores, y)
            self._radius = fit_radius(
                replace(references, ids=rows.groups[kept]),
                points[held, :-1],
                groups,
                y,
                scores,
                widths,
                training.doubt,
                training.known_share,
            )
            self._members_at_refresh = members
        # A small class's wide radius lets in some unknown objects. That uses up the margin.
        radius = self._radius * (training.margin if rows.counts.min() >= FEW_CHIPS else 1)
        self._pool.model = model = Model(
            preset=self.preset,
            counts=dict(sorted(self._samples.counts.items())),
            embedding=self._cache.embedding,
            references=references,
            support=len(support),
            scorer=scorer,
            class_biases=biases,
            inverse_temperature=self._inverse_temperature,
            novelty=Novelty(
                radius,
                training.doubt,
                self._cache.empty_scenes,
                self._cache.empty_radii,
                widths,
            ),
            spacing=self._spacing,
            sent_scale=self._sent_scale,
            choices=self._choices,
            other_ground=self._fit_other_ground(),
        )
        return model

    def choose_step(self) -> bool:
        """Go on with the choice that `retrain(choose=False)` left, for about 10 ms.

        Return False if there was nothing left to do. Then see whether `has_new_choice` is true.
        """
        for _ in self._choice_steps or ():
            return True
        self._choice_steps = None
        return False

    @property
    def has_new_choice(self) -> bool:
        """Whether the next retrain will use other weights or another kernel width than the last."""
        return self._cache is not None and self.engine.choices() != self._choices

    def checkpoint(self) -> bytes:
        """Return what was learned, without the samples' features."""
        self.update_basis()
        header = {
            "fingerprint": self.preset.fingerprint,
            "folded": [self.chips_in_basis, self._last_id_in_basis],
            "calibration": [self._inverse_temperature, self._radius],
            "choices": self._choices,
            # Without them, a restart begins with a refresh, which makes an unfinished choice again.
            "classes": [] if self._choice_steps else list(self._members_at_refresh),
        }
        return pack(
            header,
            engine=self.engine.arrays(),
            embedding=self._cache.embedding.arrays() if self._cache else {},
            census={str(k): ids for k, ids in enumerate(self._members_at_refresh.values())},
        )

    def _restore(self, checkpoint: bytes, seed: int) -> None:
        with unpack(checkpoint, "checkpoint") as (header, parts):
            if header["fingerprint"] == self.preset.fingerprint:
                self.engine = self.preset.make_engine(seed, parts["engine"])
                self.chips_in_basis, self._last_id_in_basis = header["folded"]
                self._inverse_temperature, self._radius = header["calibration"]
                self._choices = header["choices"]
                for k, label in enumerate(header["classes"]):
                    self._members_at_refresh[label] = parts["census"][str(k)]
                if self._members_at_refresh:
                    embedding = Embedding.from_arrays(parts["embedding"])
                    self._cache, self._ground_cache = self._new_caches(embedding)
                return
        raise UnreadableModel("The checkpoint has other settings. Start again without it.")

    @property
    def _spacing(self) -> Spacing | None:
        return next(iter(self._spacings.values()), None)

    @property
    def _sent_scale(self) -> Scale | None:
        return next(iter(self._scales.values()), None)

    def _describe(
        self, uploads: Sequence[Upload], labels: Sequence[str | None]
    ) -> Iterator[tuple[SampleVectors, Spacing | None, Scale | None]]:
        held, coming = self._samples.counts, Counter(filter(None, labels))
        classes = len(held) + sum(label not in held for label in coming)
        reader = self.preset.make_reader(self._spacing, self._sent_scale, training=True)
        for chip, label in zip(reader.read_all(uploads), labels, strict=True):
            vectors = self.features.transform([chip.pixels])
            if label is None:
                keeps_all = _is_drawn(vectors, MAX_POOLED / (len(self._samples.pool) + len(labels)))
                rows, on_other_ground = POOL_ROWS if keeps_all else 1, False
            else:
                size = held[label] + coming[label]
                rows = self._samples.rows_per_chip(size, classes)
                on_other_ground = _is_drawn(vectors, GROUND_CHIPS / max(classes, 10) / size)
            parts = [vectors]
            if rows > 1:
                parts.append(self.features.augment(chip.pixels, rows - 1, vectors))
            if on_other_ground and self.features.ground_column is not None:
                parts.append(self.features.on_other_ground(chip.pixels, vectors))
            vectors = np.vstack(parts)
            yield vectors.astype(np.float16), chip.spacing, chip.scale

    def _fit_other_ground(self) -> OtherGround | None:
        """It is of no use while all classes are small, or if the object has no weight."""
        largest = max(self._samples.counts.values())
        if largest < FEW_CHIPS or "object" not in self._choices.get("weights", ()):
            return None
        if not (changed := self._samples.rows_on_other_ground(GROUND_CHIPS)):
            return None
        points = self._ground_cache.points(changed)
        scorer, support = self.engine.fit(points, changed)
        return OtherGround(_references(points, changed.ids, changed.y, support), scorer)

    def _new_caches(self, embedding: Embedding) -> tuple[PointCache, PointCache]:
        """Return one for the ordinary rows, and one for the rows on other ground."""
        scenes, offset = self._empty_scenes, self.preset.training.copy_offset
        return PointCache(embedding, scenes, offset), PointCache(embedding, scenes, 0)

    def _changes(self, members: ClassMembers) -> tuple[int, int]:
        """Count the samples that joined a class since the last refresh, and those that left one.

        An inferred label that was withdrawn is no correction, so it counts like one that was added.
        """
        before, none = self._members_at_refresh, np.empty(0, np.int64)
        joined = sum(
            len(np.setdiff1d(ids, before.get(c, none), True)) for c, ids in members.items()
        )
        left = np.hstack(
            [none, *(np.setdiff1d(ids, members.get(c, none), True) for c, ids in before.items())]
        )
        withdrawn = sum(id in self._samples.pool for id in left.tolist())
        return joined + withdrawn, len(left) - withdrawn


def _references(
    points: NDArray[Any], ids: NDArray[Any], y: NDArray[Any], kept: NDArray[Any]
) -> References:
    # A query's last coordinate is always 0, so the references need theirs only in ‖y‖².
    return References(np.delete(lift(points[kept]), -3, axis=0), ids[kept], y[kept])


def _is_drawn(vectors: NDArray[Any], share: float) -> bool:
    """Draw this share of all chips, by their content."""
    return crc32(vectors.tobytes()) < share * 2**32


def _one_each(labels: str | Sequence[T], count: int) -> Sequence[str | T]:
    if isinstance(labels, str):
        return [labels] * count
    if len(labels) != count:
        raise BadInput(f"There are {count} chips and {len(labels)} labels. Give one each.")
    return labels
