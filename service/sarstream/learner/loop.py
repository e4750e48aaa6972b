"""Follow the log's changes with a `Trainer`, and publish model versions."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import structlog
from sqlalchemy import Connection

from sarstream import formats
from sarstream.errors import BadInput, Conflict, NotFound, UnreadableModel
from sarstream.records import Figures, SampleFile
from sarstream.runtime.model import Model
from sarstream.runtime.presets import DEFAULT_PRESET, Preset, load_preset
from sarstream.runtime.trainer import Trainer
from sarstream.runtime.training_set import SampleVectors
from sarstream.store import Database, changes, samples, state, vectors, versions
from sarstream.store.samples import SampleFilter
from sarstream.store.state import State

_CHANGES_PER_STEP = 256
_POLL_SECONDS = 0.025
_CHECKPOINT_SECONDS = 10
_log = structlog.get_logger()


def stored_preset(now: State) -> Preset:
    """Return the preset that the store asks for, which another release may have written."""
    try:
        return load_preset(now.preset or DEFAULT_PRESET, now.overrides)
    except BadInput as error:
        raise Conflict(
            f"The store's settings do not fit this release. {error} Upgrade sarstream, or run "
            "`sarstream rebuild` with another --preset or --settings."
        ) from error


class Learner:
    """Learns under one set of settings. It writes only through `locked`, which holds the lock.

    It always starts from the log's first change. That is quick, because the samples' feature
    vectors are cached, and the checkpoint says which samples the basis already has.
    """

    def __init__(self, database: Database, locked: Connection, publish_seconds: float) -> None:
        self._database, self._locked, self._publish_seconds = database, locked, publish_seconds
        now = self._state()
        self._started_from = now.preset, now.overrides, now.rebuilt
        self._preset = stored_preset(now)
        self._key = now.cache_key(self._preset.fingerprint)
        self._trainer = self._resume()
        self._model = self._load_latest(now)
        self._position = 0
        self._next_checkpoint = self._update_seconds = self._retrain_seconds = 0.0
        self._skipped = 0

    def run(self) -> None:
        """Learn until the settings change or a rebuild is asked for."""
        published, tried, streaming = time.monotonic(), None, False
        while True:
            now = self._state()
            if (now.preset, now.overrides, now.rebuilt) != self._started_from:
                return
            if behind := self._position < now.position:
                self._apply_changes(min(self._position + _CHANGES_PER_STEP, now.position))
            # A single change is published at once, and a steady stream is collected for a while.
            # When the learner is behind, it spends at least half of its time on catching up.
            if self._position < now.position:
                delay = max(self._publish_seconds, self._retrain_seconds)
            else:
                delay = self._publish_seconds / 2 if streaming else 0
            goal = self._position, now.learned, now.fingerprint
            if self._needs_version(now) and goal != tried and time.monotonic() - published >= delay:
                tried = goal
                streaming = self._publish(now)
                published = time.monotonic()
            elif not behind:
                time.sleep(_POLL_SECONDS)

    def _needs_version(self, now: State) -> bool:
        if self._position == now.learned:
            unreadable = now.latest is not None and self._model is None
            return self._position > 0 and (now.fingerprint != self._key or unreadable)
        return self._position > now.learned

    def _state(self) -> State:
        with self._locked.begin():
            return state.read(self._locked)

    def _resume(self) -> Trainer:
        with self._database.read() as connection:
            checkpoint = versions.checkpoint(connection, self._key)
        try:
            return Trainer(self._preset, checkpoint)
        except UnreadableModel as error:
            _log.error("checkpoint unreadable: learning again from the log", error=str(error))
            return Trainer(self._preset)

    def _load_latest(self, now: State) -> Model | None:
        if now.latest is None:
            return None
        try:
            with self._database.read() as connection:
                return Model.from_bytes(versions.model(connection, now.latest))
        except (UnreadableModel, NotFound) as error:
            _log.error("latest version unreadable: learning again from the log", error=str(error))
            return None

    def _apply_changes(self, until: int) -> None:
        start, trainer = time.perf_counter(), self._trainer
        with self._database.read() as connection:
            learned = state.read(connection).learned
            changed = changes.changed_samples(connection, self._position, until)
            labels = {id: label for id, label in changed.items() if label is not None}
            trainer.remove([id for id in changed if id not in labels])
            trainer.relabel(list(labels), list(labels.values()))
            added = {id: label for id, label in labels.items() if id > self._position}
            computed = self._add(connection, added)
        if computed:
            predicted = self._predict({id: rows for id, rows in computed.items() if id > learned})
            with self._database.writing(self._locked) as connection:
                vectors.save(connection, self._key, computed)
                samples.record_predictions(connection, predicted)
        self._position = until
        self._update_seconds += time.perf_counter() - start

    def _add(self, connection: Connection, labels: dict[int, str]) -> dict[int, SampleVectors]:
        """Give new samples to the trainer in order. Return the vectors that were not cached."""
        cached = vectors.load(connection, self._key, self._trainer.dimension, list(labels))
        missing, computed = SampleFilter(ids=[id for id in labels if id not in cached]), {}
        with closing(samples.with_files(connection, missing)) as files:
            for id, label in labels.items():
                if (rows := cached.get(id)) is None:
                    if (rows := self._describe(next(files))) is None:
                        continue
                    computed[id] = rows
                self._trainer.add([id], [rows], [label])
        return computed

    def _describe(self, sample: SampleFile) -> SampleVectors | None:
        try:
            chip = formats.decode(sample["data"], sample["scale"], radar=self._preset.radar)
            [rows] = self._trainer.describe([chip], [sample["label"]])
            if not np.isfinite(rows).all():
                raise ValueError("Its features are not finite.")
        except Exception as error:  # It may have been accepted under another preset.
            self._skipped += 1
            _log.error("sample skipped", sample=sample["id"], error=str(error))
            return None
        return rows

    def _predict(self, unseen: dict[int, SampleVectors]) -> dict[int, str]:
        """Classify samples before they are learned, for the running accuracy."""
        model = self._model
        if not unseen or model is None or model.preset.fingerprint != self._preset.fingerprint:
            return {}
        probabilities, _ = model.assess(np.stack([rows[0] for rows in unseen.values()]))
        return {id: model.classes[k] for id, k in zip(unseen, probabilities.argmax(1), strict=True)}

    def _publish(self, now: State) -> bool:
        """Retrain and publish. Return whether more changes arrived in the meantime."""
        start = time.perf_counter()
        self._trainer.update_basis()
        updated = time.perf_counter()
        model = self._model = self._trainer.retrain()
        self._update_seconds += updated - start
        self._retrain_seconds = time.perf_counter() - updated
        if model is None:
            if now.latest is not None or now.error:
                with self._database.writing(self._locked) as connection:
                    versions.retire(connection, self._position, self._key)
            return False
        data = replace(model, spacing=self._state().spacing).to_bytes()
        with self._database.writing(self._locked) as connection:
            figures = self._figures(model, samples.accuracy(connection))
            version = versions.publish(connection, data, self._position, self._key, figures)
            more = state.read(connection).position > self._position
        _log.info("published", version=version, **figures)
        self._update_seconds = 0
        self._prune_and_checkpoint()
        return more

    def _figures(self, model: Model, accuracy: float | None) -> Figures:
        return Figures(
            preset=self._preset.name,
            samples=sum(model.counts.values()),
            classes=len(model.classes),
            accuracy=accuracy,
            reconstruction_error=self._trainer.engine.reconstruction_error(),
            support_vectors=model.support,
            folded=self._trainer.chips_in_basis,
            skipped=self._skipped,
            update_seconds=self._update_seconds,
            retrain_seconds=self._retrain_seconds,
        )

    def _prune_and_checkpoint(self) -> None:
        due = time.monotonic() >= self._next_checkpoint
        checkpoint = self._trainer.checkpoint() if due else None
        with self._database.writing(self._locked) as connection:
            versions.prune(connection, time.time())
            if checkpoint:
                versions.save_checkpoint(connection, self._key, checkpoint)
                self._next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
