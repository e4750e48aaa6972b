"""Keep a `Trainer` and the check set in step with the store."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

import numpy as np
import structlog
from sqlalchemy import Connection

from sarstream.errors import SarstreamError
from sarstream.formats import Array, Chip
from sarstream.formats.spacing import Spacing
from sarstream.learner.check_set import CheckSet
from sarstream.learner.copies import copies_of, has_learned, nearest_ids, stored_pixels
from sarstream.records import Role, SampleFile, Scale
from sarstream.runtime.model import Model
from sarstream.runtime.trainer import Trainer
from sarstream.runtime.training_rows import SampleVectors
from sarstream.store import (
    Database,
    accuracy,
    changes,
    classes,
    duplicates,
    history,
    readings,
    samples,
    state,
    vectors,
)
from sarstream.store.accuracy import Scored
from sarstream.store.samples import SampleFilter, by_id
from sarstream.store.tables import chunks

STEP = 256  # Samples are read this many at a time.
CACHED_STEP = 8192  # After a restart, those that were learned already are read this many at a time.
_LEARNED: tuple[Role, ...] = ("train", "pool")
_log = structlog.get_logger()


@dataclass
class _Findings:
    """What reading some samples' files has shown. It is saved, so that each is read only once."""

    roles: tuple[Role, ...]
    vectors: dict[int, SampleVectors] = field(default_factory=dict)
    stated: dict[int, tuple[Spacing | None, Scale | None]] = field(default_factory=dict)
    pairs: set[duplicates.Pair] = field(default_factory=set)
    predicted: dict[int, tuple[str, Scored]] = field(default_factory=dict)


class Follower:
    """Takes in new samples a step at a time, in the order of their ids, up to `position`.

    Each step also takes in every check sample, and applies every edit in the store to the samples
    taken in so far. So a correction never waits behind a flood, and no edit is half applied.

    A sample is compared with those on the other side of the check set when its features are
    computed. Whichever of two duplicates comes second finds the first.
    """

    def __init__(self, database: Database, locked: Connection, trainer: Trainer, key: str) -> None:
        self._database, self._locked, self._key = database, locked, key
        self._reader = trainer.preset.make_reader()
        self.trainer, self.checks = trainer, CheckSet()
        self.position = 0
        self.is_whole = True  # Whether `position` is at the end of an operation.
        self.edits_until = 0
        self.revision = 0  # It rises whenever the trainer's labelled samples change.
        self.unreadable: set[int] = set()
        self._pairs: set[duplicates.Pair] = set()
        self._withheld: set[int] = set()  # The duplicates of check samples.

    def step(self, model: Model | None) -> None:
        """`model` classifies the new samples before they are learned."""
        with self._database.read() as connection:
            now = state.read(connection)
            cached = now.learned - self.position if now.fingerprint == self._key else 0
            until = min(self.position + max(STEP, min(cached, CACHED_STEP)), now.position)
            end = history.last_end(connection, until)
            until = end if end > self.position else until
            for ids in chunks(self._apply_edits(connection), STEP):
                self._save(self._take_in(connection, ids))
            found = self._take_in(connection, range(self.position + 1, until + 1))
            labelled = self.trainer.labels
            if model and (
                new := [id for id in found.vectors if id > now.learned and id in labelled]
            ):
                # In a flood, a sample would leave the running accuracy before anyone saw it there.
                counts = now.position - until < 2 * accuracy.RECENT
                _predict(connection, model, found, new, counts)
        self._save(found)
        self.position, self.is_whole, self.edits_until = until, until == end, now.position

    def augment(self) -> None:
        """Compute the augmentations that the samples need. The store does not cache those."""
        self.trainer.augment(self._pixels)

    def _pixels(self, ids: list[int]) -> Iterator[tuple[int, Array]]:
        for chunk in chunks(ids, STEP):
            with self._database.read() as connection:
                for sample in samples.with_files(connection, by_id(*chunk)):
                    with suppress(SarstreamError):  # Its own vector is enough to learn it.
                        yield sample["id"], self._reader.read_stored(sample).pixels

    def _apply_edits(self, connection: Connection) -> list[int]:
        """Update the check set. Return the samples taken in so far that may stand otherwise."""
        if self.edits_until:
            edited = changes.since(connection, self.edits_until)
        else:
            edited = samples.standings(connection, SampleFilter(role="check"))
            self._pairs = duplicates.load(connection)
        self.unreadable -= edited.keys()
        labels = {id: label for id, (label, role) in edited.items() if label and role == "check"}
        self.checks.remove(edited.keys() - labels.keys())
        for ids in chunks(labels, STEP):
            self._save(self._take_in_checks(connection, {id: labels[id] for id in ids}))
        before = self._withheld
        self._withheld = {id for id, check in self._pairs if check in self.checks.labels}
        return sorted(id for id in {*edited, *before ^ self._withheld} if id <= self.position)

    def _take_in_checks(self, connection: Connection, labels: Mapping[int, str]) -> _Findings:
        found, dimension = _Findings(("check",)), self.trainer.dimension
        cached = vectors.load(connection, self._key, dimension, list(labels))
        for sample in samples.with_files(connection, by_id(*labels.keys() - cached.keys())):
            self._describe(sample, found)
        for id, rows in (cached | found.vectors).items():
            self.checks.put(id, labels[id], rows[0])
        if found.vectors:
            own = np.concatenate(list(found.vectors.values()))
            stored = vectors.load_all(connection, self._key, dimension, *_LEARNED)
            for check, nearest in zip(found.vectors, nearest_ids(own, stored), strict=True):
                pixels = stored_pixels(connection, self._reader, check)
                found.pairs |= {
                    (id, check) for id in copies_of(connection, self._reader, pixels, nearest)
                }
        return found

    def _take_in(self, connection: Connection, ids: Sequence[int]) -> _Findings:
        """Make the trainer hold these samples as the store does."""
        trainer, found = self.trainer, _Findings(_LEARNED)
        standings = samples.standings(connection, by_id(*ids))
        labels = {id: label for id, (label, role) in standings.items() if role in _LEARNED}
        held = [id for id in ids if id in trainer]
        self.revision += sum(id in trainer.labels for id in held)
        # A sample that stays labelled, or stays in the pool, keeps its features.
        stay = {id for id in labels.keys() & held if (id in trainer.labels) == bool(labels[id])}
        trainer.remove([id for id in held if id not in stay or id in self._withheld])
        relabelled = {id: label for id in stay if (label := labels[id]) is not None}
        trainer.relabel(list(relabelled), list(relabelled.values()))

        new = [id for id in labels if id not in trainer]
        cached = vectors.load(connection, self._key, trainer.dimension, new)
        self._add(cached, labels)
        with closing(samples.with_files(connection, by_id(*set(new) - cached.keys()))) as files:
            for sample in files:
                if chip := self._describe(sample, found):
                    id, rows = sample["id"], found.vectors[sample["id"]]
                    nearest = self.checks.nearest(rows[0])
                    for check in copies_of(connection, self._reader, chip.pixels, nearest):
                        found.pairs.add((id, check))
                        self._withheld.add(id)
                    self._add({id: rows}, labels)
        return found

    def _add(self, rows: Mapping[int, SampleVectors], labels: Mapping[int, str | None]) -> None:
        ids = sorted(rows.keys() - self._withheld)
        self.trainer.add(ids, [rows[id] for id in ids], [labels[id] for id in ids])
        self.revision += sum(labels[id] is not None for id in ids)

    def _describe(self, sample: SampleFile, found: _Findings) -> Chip | None:
        """Compute a sample's own feature vector."""
        try:
            chip = self._reader.read_stored(sample)
            rows = self.trainer.features.transform([chip.pixels]).astype(np.float16)
            if not np.isfinite(rows).all():
                raise ValueError("Its features are not finite.")
        except Exception as error:  # It may have been accepted under another preset.
            self.unreadable.add(sample["id"])
            _log.error("sample skipped", sample=sample["id"], error=str(error))
            return None
        found.vectors[sample["id"]], found.stated[sample["id"]] = rows, (chip.spacing, chip.scale)
        return chip

    def _save(self, found: _Findings) -> None:
        if found.vectors:
            with self._database.writing(self._locked) as connection:
                vectors.save(connection, self._key, found.vectors, *found.roles)
                readings.correct(connection, found.stated)
                duplicates.save(connection, found.pairs - self._pairs)
                accuracy.record_predictions(connection, found.predicted)
            self._pairs |= found.pairs


def _predict(
    connection: Connection, model: Model, found: _Findings, ids: list[int], counts: bool
) -> None:
    """Classify samples that the model has not learned, and note what each answer can show."""
    own = np.stack([found.vectors[id][0] for id in ids])
    standings = samples.standings(connection, by_id(*ids))
    known = set(map(classes.names_today(connection), model.classes))
    for id, vector, k in zip(ids, own, model.assess(own)[0].argmax(axis=1), strict=True):
        scored: Scored = None
        if standings[id].label in known:
            scored = "new" if counts and not has_learned(connection, model, id, vector) else "seen"
        found.predicted[id] = model.classes[k], scored
