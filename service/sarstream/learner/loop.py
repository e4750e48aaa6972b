"""Follow the log's changes with a `Trainer`, and publish model versions."""

import time
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import structlog
from sqlalchemy import Connection

from sarstream import formats
from sarstream.errors import DamagedModel, NotFound
from sarstream.runtime import stored
from sarstream.runtime.model import Model
from sarstream.runtime.trainer import Trainer
from sarstream.store import Database, feed, samples, state, versions
from sarstream.store.feed import Views
from sarstream.store.state import State

_STEP = 256  # changes read at a time
_POLL_SECONDS = 0.025
_CHECKPOINT_SECONDS = 10
_log = structlog.get_logger()


class Learner:
    """Learns under one set of settings. It writes only through `lease`, which holds the lock.

    It always starts at the log's first change. Cached vectors make that quick, and the checkpoint
    says which samples the basis already has.
    """

    def __init__(self, database: Database, lease: Connection, publish_seconds: float) -> None:
        self._database, self._lease, self._publish_seconds = database, lease, publish_seconds
        now = self._state()
        self._started_from = now.preset, now.overrides, now.rebuilt
        self._preset = stored.preset(now)
        self._fingerprint = stored.fingerprint(self._preset, now)
        self._trainer = self._resume()
        self._model = self._latest(now)
        self._position = 0
        self._next_checkpoint = self._update_seconds = self._retrain_seconds = 0.0
        self._skipped = 0

    def run(self) -> None:
        """Learn until the settings change."""
        published, tried, streaming = time.monotonic(), None, False
        while True:
            now = self._state()
            if (now.preset, now.overrides, now.rebuilt) != self._started_from:
                return
            if behind := self._position < now.position:
                self._absorb(min(self._position + _STEP, now.position))
            # A lone change is published at once. A stream is gathered for a while, and a flood
            # leaves at least half of the time for catching up.
            if self._position < now.position:
                delay = max(self._publish_seconds, self._retrain_seconds)
            else:
                delay = self._publish_seconds / 2 if streaming else 0
            goal = self._position, now.learned, now.fingerprint
            if self._is_news(now) and goal != tried and time.monotonic() - published >= delay:
                tried = goal
                streaming = self._publish(now)
                published = time.monotonic()
            elif not behind:
                time.sleep(_POLL_SECONDS)

    def _is_news(self, now: State) -> bool:
        if self._position == now.learned:
            return self._position > 0 and now.fingerprint != self._fingerprint
        return self._position > now.learned

    def _state(self) -> State:
        with self._lease.begin():
            return state.read(self._lease)

    def _resume(self) -> Trainer:
        with self._database.read() as connection:
            checkpoint = versions.checkpoint(connection, self._fingerprint)
        try:
            return Trainer(self._preset, checkpoint)
        except DamagedModel:
            _log.error("damaged checkpoint: learning again from the log")
            return Trainer(self._preset)

    def _latest(self, now: State) -> Model | None:
        with suppress(DamagedModel, NotFound):
            return stored.model(self._database, now.latest) if now.latest else None
        return None

    def _absorb(self, until: int) -> None:
        start, trainer = time.perf_counter(), self._trainer
        with self._database.read() as connection:
            learned = state.read(connection).learned
            touched = feed.touched(connection, self._position, until)
            live = {id: label for id, label in touched.items() if label is not None}
            trainer.remove([id for id in touched if id not in live])
            trainer.relabel(list(live), list(live.values()))
            fresh = self._add(connection, {id: x for id, x in live.items() if id > self._position})
        if fresh:
            predicted = self._score({id: views for id, views in fresh.items() if id > learned})
            with self._database.writing(self._lease) as connection:
                feed.cache(connection, self._fingerprint, fresh)
                feed.score(connection, predicted)
        self._position = until
        self._update_seconds += time.perf_counter() - start

    def _add(self, connection: Connection, labels: dict[int, str]) -> dict[int, Views]:
        """Hand new samples to the trainer in order. Return the vectors that were not cached."""
        cached, fresh = feed.cached(connection, self._fingerprint, list(labels)), {}
        missing = samples.Match(ids=[id for id in labels if id not in cached])
        with closing(samples.with_files(connection, missing)) as files:
            for id, label in labels.items():
                if (views := cached.get(id)) is None:
                    if (views := self._describe(*next(files))) is None:
                        continue
                    fresh[id] = views
                self._trainer.add([id], [views], [label])
        return fresh

    def _describe(self, sample: samples.Sample, data: bytes) -> Views | None:
        try:
            chip = formats.decode(data, sample.scale, radar=self._preset.radar)
            [views] = self._trainer.describe([chip.pixels], [sample.label])
            if not np.isfinite(views).all():
                raise ValueError("Its features are not finite.")
        except Exception as error:  # one sample, accepted under another preset perhaps
            self._skipped += 1
            _log.error("sample skipped", sample=sample.id, error=str(error))
            return None
        return views

    def _score(self, unseen: dict[int, Views]) -> dict[int, str]:
        """Classify samples before they are learned, which gives an honest running accuracy."""
        model = self._model
        if not unseen or model is None or model.preset.fingerprint != self._preset.fingerprint:
            return {}
        probabilities, _ = model.assess(np.stack([views[0] for views in unseen.values()]))
        return {id: model.classes[k] for id, k in zip(unseen, probabilities.argmax(1), strict=True)}

    def _publish(self, now: State) -> bool:
        """Retrain and publish. Return whether more changes came meanwhile."""
        start = time.perf_counter()
        self._trainer.fold()
        folded = time.perf_counter()
        model = self._model = self._trainer.retrain()
        self._update_seconds += folded - start
        self._retrain_seconds = time.perf_counter() - folded
        if model is None:
            if now.latest is not None or now.error:
                with self._database.writing(self._lease) as connection:
                    versions.retire(connection, self._position, self._fingerprint)
            return False
        data = replace(model, spacing=self._state().spacing).to_bytes()
        figures = self._trainer.figures() | {
            "preset": self._preset.name,
            "samples": sum(model.counts.values()),
            "classes": len(model.classes),
            "skipped": self._skipped,
            "update_seconds": self._update_seconds,
            "retrain_seconds": self._retrain_seconds,
        }
        with self._database.writing(self._lease) as connection:
            figures["accuracy"] = samples.accuracy(connection)
            version = versions.publish(connection, data, self._position, self._fingerprint, figures)
            more = state.read(connection).position > self._position
        _log.info("published", version=version, **figures)
        self._update_seconds = 0
        self._tidy()
        return more

    def _tidy(self) -> None:
        due = time.monotonic() >= self._next_checkpoint
        checkpoint = self._trainer.checkpoint() if due else None
        with self._database.writing(self._lease) as connection:
            versions.prune(connection, time.time())
            if checkpoint:
                versions.save_checkpoint(connection, self._fingerprint, checkpoint)
                self._next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
