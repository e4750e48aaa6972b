"""Follow the store, and publish model versions."""

import os
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import structlog
from sqlalchemy import Connection

from sarstream import processes
from sarstream.errors import BadInput, Conflict, UnreadableModel
from sarstream.learner.follower import Follower
from sarstream.learner.judge import Contender, Judge
from sarstream.limits import MAX_SUGGESTIONS, TRASH_SECONDS
from sarstream.logs import log_operation
from sarstream.records import Figures
from sarstream.runtime.model import Model
from sarstream.runtime.presets import DEFAULT_PRESET, Preset, load_preset
from sarstream.runtime.trainer import Trainer
from sarstream.store import Database, accuracy, changes, pool, retention, state, trash, versions
from sarstream.store.state import State
from sarstream.store.versions import Verdict

_POLL_SECONDS = 0.025
_CHECKPOINT_SECONDS = 10
_TIDY_SECONDS = 60
# A refresh runs here, at the lowest priority.
_BACKGROUND = ThreadPoolExecutor(1, initializer=os.nice, initargs=(19,))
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

    It always starts from the first sample. That is quick, because the samples' feature vectors are
    cached, and the checkpoint says which samples the basis already has.
    """

    def __init__(self, database: Database, locked: Connection, publish_seconds: float) -> None:
        self._database, self._locked, self._publish_seconds = database, locked, publish_seconds
        now = self._state()
        self._started_from = now.preset, now.overrides, now.rebuilt
        self._preset = stored_preset(now)
        self._key = now.cache_key(self._preset.fingerprint)
        self._trainer = self._resume()
        self._follower = Follower(database, locked, self._trainer, self._key)
        self._judge = Judge(self._follower.checks, self._preset.fingerprint)
        with database.read() as connection:
            self._latest = self._judge.load(connection, now.latest)
        self._revision: int | None = None  # The follower's, when it matched the latest version.
        self._inferred: Mapping[int, str] = {}  # The pool's labels in the latest version.
        self._judged_pin = now.pinned
        self._ranked_for: tuple[int, int] | None = None
        self._next_checkpoint = self._next_tidying = self._trimmed = 0.0
        self._update_seconds = self._retrain_seconds = 0.0

    def run(self) -> None:
        """Learn until the settings change or a rebuild is asked for."""
        follower, published, tried, streaming = self._follower, time.monotonic(), None, False
        while True:
            now = self._state()
            if (now.preset, now.overrides, now.rebuilt) != self._started_from:
                return
            if behind := follower.position < now.position:
                self._step(now)
            # A single change is published at once, and a steady stream is collected for a while.
            # When the learner is behind, it spends at least half of its time on catching up.
            if follower.position < now.position:
                delay = max(self._publish_seconds, self._retrain_seconds)
            else:
                delay = self._publish_seconds / 2 if streaming else 0
            if follower.is_whole and follower.position == follower.edits_until:
                self._suggest(now)
            goal = (
                follower.position,
                now.learned,
                now.fingerprint,
                now.pinned,
                self._refreshed_after,
            )
            if self._has_news(now) and goal != tried and time.monotonic() - published >= delay:
                tried = goal
                # A change that met only the end of a refresh is not part of a stream.
                streaming = self._publish(now) and follower.position > now.learned
                published = time.monotonic()
            elif not behind:
                if published > self._trimmed:
                    self._trimmed = time.monotonic()
                    processes.return_free_memory()
                time.sleep(_POLL_SECONDS)
            if time.monotonic() >= self._next_tidying:
                self._tidy()

    def _has_news(self, now: State) -> bool:
        """Tell whether there is a version to publish, or a pinned one to score."""
        follower = self._follower
        if not follower.is_whole or follower.position != now.learned:
            return follower.is_whole and follower.position > now.learned
        if now.fingerprint != self._key or (now.latest is not None and self._latest is None):
            return follower.position > 0
        if follower.edits_until == now.learned and self._revision is None:  # After a restart.
            follower.augment()
            self._revision, self._inferred = follower.revision, self._trainer.inferred
        return now.pinned != self._judged_pin or self._refreshed_after is not None

    @property
    def _refreshed_after(self) -> int | None:
        """The latest version, if a refresh has ended since."""
        return self._latest.version if self._latest and self._trainer.has_refreshed else None

    def _suggest(self, now: State) -> None:
        """Rank the pool again if the samples have changed, or if some were handed out."""
        goal = self._follower.position, now.offered
        if now.pooled and goal != self._ranked_for:
            self._follower.augment()
            with self._locked.begin():
                passed = pool.passed_over(self._locked)
            suggestions = self._trainer.suggest(MAX_SUGGESTIONS, passed)
            with self._database.writing(self._locked) as connection:
                pool.save_suggestions(connection, suggestions, self._follower.position)
            self._ranked_for = goal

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

    def _step(self, now: State) -> None:
        start = time.perf_counter()
        with self._locked.begin():
            trusted = self._judge.load(self._locked, now.fallback or now.latest)
        same_features = trusted and trusted.model.preset.fingerprint == self._preset.fingerprint
        self._follower.step(trusted.model if trusted and same_features else None)
        self._update_seconds += time.perf_counter() - start

    def _publish(self, now: State) -> bool:
        """Judge the latest version, after making a new one if the training samples have changed.

        Return whether more changes arrived in the meantime.
        """
        follower, self._judged_pin = self._follower, now.pinned
        follower.augment()
        self._suggest(now)
        samples = follower.revision, self._trainer.inferred
        is_new = (
            samples != (self._revision, self._inferred) or not self._latest or self._refreshed_after
        )
        if is_new:
            self._latest, (self._revision, self._inferred) = self._retrain(), samples
            self._ranked_for = None  # The new model has its own labels to suggest.
        if (latest := self._latest) is None:
            if now.latest is not None or now.error or not self._trainer.labels:
                with self._database.writing(self._locked) as connection:
                    state.write(connection, inferred=0)
                    versions.publish(connection, None, follower.position, self._key, Verdict())
            return False
        with self._database.read() as connection:
            verdict = self._judge.verdict(connection, now, latest)
            figures = self._figures(latest.model, accuracy.running_accuracy(connection))
        data = latest.model.to_bytes() if is_new else None
        with self._database.writing(self._locked) as connection:
            if state.read(connection).rebuilt != now.rebuilt:  # Perhaps every sample was erased.
                return False
            later = changes.since(connection, follower.edits_until)
            if data:
                # Pruning comes first, so that the new model takes the pages of an old one.
                retention.prune(connection, time.time())
                versions.add(connection, data, follower.position, figures)
                state.write(connection, inferred=len(self._inferred))
                if any(id in self._trainer.labels for id in later):
                    versions.mark_outdated(connection, follower.position)
            versions.publish(connection, latest.version, follower.position, self._key, verdict)
        if data:
            _log.info("published", version=latest.version, **figures)
            self._update_seconds = 0
            self._checkpoint_if_due()
        if verdict.held_back and (data or not now.held_back):
            _log.warning("held back", version=latest.version, reason=verdict.held_back)
        return bool(later) or follower.position < follower.edits_until

    def _retrain(self) -> Contender | None:
        start = time.perf_counter()
        self._trainer.update_basis()
        updated = time.perf_counter()
        model = self._trainer.retrain(background=_BACKGROUND)
        self._update_seconds += updated - start
        self._retrain_seconds = time.perf_counter() - updated
        with self._locked.begin():
            now, version = state.read(self._locked), versions.next_number(self._locked)
        if model is None:
            return None
        return Contender(version, replace(model, spacing=now.spacing, sent_scale=now.sent_scale))

    def _figures(self, model: Model, accuracy: float | None) -> Figures:
        return Figures(
            preset=self._preset.name,
            samples=sum(model.counts.values()),
            classes=len(model.classes),
            accuracy=accuracy,
            reconstruction_error=self._trainer.engine.reconstruction_error(),
            support_vectors=model.support,
            folded=self._trainer.chips_in_basis,
            skipped=len(self._follower.unreadable),
            update_seconds=self._update_seconds,
            retrain_seconds=self._retrain_seconds,
        )

    def _checkpoint_if_due(self) -> None:
        if time.monotonic() >= self._next_checkpoint:
            checkpoint = self._trainer.checkpoint()
            with self._database.writing(self._locked) as connection:
                versions.save_checkpoint(connection, self._key, checkpoint)
            self._next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS

    def _tidy(self) -> None:
        """Erase what has been in the trash for long enough."""
        self._next_tidying = time.monotonic() + _TIDY_SECONDS
        with self._database.writing(self._locked) as connection:
            erased = trash.empty(connection, None, before=time.time() - TRASH_SECONDS).operation
        if erased:
            log_operation(erased)
            self._database.purge_deleted()
