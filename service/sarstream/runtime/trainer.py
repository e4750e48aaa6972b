"""Learn from samples that are added, relabelled and removed. Each retrain gives a model."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from sarstream.errors import BadInput, UnreadableModel
from sarstream.formats import Source, to_uploads
from sarstream.formats.spacing import Spacing
from sarstream.learning.embedding import Embedding
from sarstream.learning.rounding import as_float32
from sarstream.records import Scale, Upload
from sarstream.runtime.archive import pack, unpack
from sarstream.runtime.empty_scenes import describe_empty_scenes
from sarstream.runtime.model import FEW_CHIPS, Model
from sarstream.runtime.pool import Pool, Suggestion
from sarstream.runtime.presets import DEFAULT_PRESET, Preset, load_preset
from sarstream.runtime.refresh import Refresh
from sarstream.runtime.training_rows import SampleVectors, TrainingRows
from sarstream.runtime.training_set import ReadPixels, TrainingSet

BASIS_BATCH = 1024  # The basis is updated at each retrain, or when this many new chips are waiting.
# Towards a refresh, a deleted or relabelled sample counts as this many new ones. New samples are
# like the old, but even a few wrong labels distort the calibration.
CORRECTION_WEIGHT = 20
# A refresh is never left to the background with fewer chips than the first, since it is quick. Nor
# is it after a large batch, or when it is long overdue. Those two are multiples of `renew_after`.
QUICK_CHIPS, LARGE_BATCH, OVERDUE = 200, 0.5, 5

T = TypeVar("T")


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
        self._empty_scenes = describe_empty_scenes(self.features, self.preset.chip_shape(96))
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
        self._refresh: Refresh | None = None
        self._next_refresh: Future[Refresh] | None = None
        self._retrained = 0  # The samples' revision at the last retrain.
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
            if len(self._not_in_basis) >= BASIS_BATCH:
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

    def augment(self, read: ReadPixels) -> None:
        """Compute the rows that samples lack, and drop those that their classes have outgrown.

        `read` takes ids, and yields each with its pixels. With this, `add` needs only first rows.
        """
        self._samples.augment(read)

    def update_basis(self) -> None:
        """Update the basis with the chips that it has not seen. `retrain` does this too."""
        if self._next_refresh:  # It has a copy of the basis, which will replace this one.
            return
        new = [self._samples.vectors[id][0] for id in self._not_in_basis if id in self]
        for start in range(0, len(new), BASIS_BATCH):
            self.engine.partial_fit(as_float32(np.array(new[start : start + BASIS_BATCH])))
            self._last_id_in_basis = max(self._not_in_basis)
        self.chips_in_basis += len(new)
        self._not_in_basis = []

    def retrain(self, *, background: Executor | None = None) -> Model | None:
        """Return a model of the samples, or None while there are fewer than two classes.

        Once enough samples have changed, this also does a refresh: it chooses the descriptions'
        weights and the kernel's width again, switches to the current basis, projects every row
        again, and calibrates confidence and novelty again.

        Parameters
        ----------
        background : ThreadPoolExecutor or None, default=None
            If given, a few new labels do not wait for a refresh, which runs there. Once
            `has_refreshed` is true, the next retrain uses it.
        """
        counts = self._samples.counts
        if self._next_refresh and self._next_refresh.done():
            done, self._next_refresh = self._next_refresh, None
            self._use(done.result())
        if len(counts) < 2:
            return None
        self.update_basis()
        rows = self._samples.rows(self.inferred)
        # The second classifier is of no use while all classes are small.
        ground = self._samples.rows_on_other_ground() if max(counts.values()) >= FEW_CHIPS else None
        model = self._refreshed(rows, ground, background).model(rows, ground, counts)
        references = replace(model.references, ids=self._pool.mark_inferred(model.references.ids))
        self._pool.model = replace(
            model, references=references, spacing=self._spacing, sent_scale=self._sent_scale
        )
        self._retrained = self._samples.revision
        return self._pool.model

    @property
    def has_refreshed(self) -> bool:
        """Whether a refresh has ended in the background since the last retrain."""
        return self._next_refresh is not None and self._next_refresh.done()

    def _refreshed(
        self, rows: TrainingRows, ground: TrainingRows | None, background: Executor | None
    ) -> Refresh:
        """Return the refresh to train in. If another is due, make it or start it."""
        make, afresh = partial(Refresh.make, self.preset, self.engine, self._empty_scenes), False
        if last := self._refresh:
            added, corrected = last.changes(rows, self._samples.pool)
            changed = added + CORRECTION_WEIGHT * corrected
            afresh = CORRECTION_WEIGHT * corrected > added
            allowed = self.preset.training.renew_after * last.size
            batch = self._samples.revision - self._retrained
            if changed <= allowed:
                return last
            can_wait = batch < LARGE_BATCH * allowed and changed < OVERDUE * allowed
            if background and can_wait and last.size >= QUICK_CHIPS:
                self._next_refresh = self._next_refresh or background.submit(
                    make, rows.detached(), ground, afresh
                )
                return last
        self._refresh = self._next_refresh = last = None  # This frees the old points first.
        self.update_basis()
        return self._use(make(rows, ground, afresh))

    def _use(self, refresh: Refresh) -> Refresh:
        self._refresh, self.engine = refresh, refresh.engine
        return refresh

    def checkpoint(self) -> bytes:
        """Return what was learned, without the samples' features."""
        self.update_basis()
        last = self._refresh
        members = last.members if last else {}
        header = {
            "fingerprint": self.preset.fingerprint,
            "folded": [self.chips_in_basis, self._last_id_in_basis],
            "calibration": last and [last.inverse_temperature, last.radius],
            "classes": list(members),
        }
        return pack(
            header,
            engine=self.engine.arrays(),
            embedding=last.embedding.arrays() if last else {},
            census={str(k): ids for k, ids in enumerate(members.values())},
        )

    def _restore(self, checkpoint: bytes, seed: int) -> None:
        with unpack(checkpoint, "checkpoint") as (header, parts):
            if header["fingerprint"] == self.preset.fingerprint:
                self.engine = self.preset.make_engine(seed, parts["engine"])
                self.chips_in_basis, self._last_id_in_basis = header["folded"]
                if members := {c: parts["census"][str(k)] for k, c in enumerate(header["classes"])}:
                    embedding = Embedding.from_arrays(parts["embedding"])
                    last = Refresh(self.preset, self.engine, embedding, self._empty_scenes, members)
                    last.inverse_temperature, last.radius = header["calibration"]
                    self._refresh = last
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
        describe = self._samples.describer(labels)
        reader = self.preset.make_reader(self._spacing, self._sent_scale, training=True)
        for chip, label in zip(reader.read_all(uploads), labels, strict=True):
            yield describe(chip.pixels, label), chip.spacing, chip.scale


def _one_each(labels: str | Sequence[T], count: int) -> Sequence[str | T]:
    if isinstance(labels, str):
        return [labels] * count
    if len(labels) != count:
        raise BadInput(f"There are {count} chips and {len(labels)} labels. Give one each.")
    return labels
