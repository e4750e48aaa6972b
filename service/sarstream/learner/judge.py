"""Score versions on the check set, and hold back one that is clearly worse than the best."""

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray
from sqlalchemy import Connection

from sarstream.errors import NotFound, UnreadableModel
from sarstream.learner.check_set import CheckSet
from sarstream.learner.copies import has_learned, stored_pixels
from sarstream.records import CheckScore, Share
from sarstream.runtime.model import Model
from sarstream.store import classes, versions
from sarstream.store.retention import MONTH
from sarstream.store.state import State
from sarstream.store.versions import Verdict

PAIRED_ERRORS, UNPAIRED_ERRORS = 2, 1.5  # In standard errors.
_log = structlog.get_logger()


def is_clearly_worse(right: Set[int], best: Set[int], samples: int) -> bool:
    """Tell whether a version is worse than the best by more than chance, from what each got right.

    The drop must pass McNemar's test, which looks at the samples where the two differ. On hard
    data, the best of many versions was also lucky. So the drop must also be large beside the
    accuracy's own standard error.
    """
    drop, share = len(best) - len(right), (len(best) + len(right)) / (2 * samples)
    paired, unpaired = math.sqrt(len(best ^ right)), math.sqrt(2 * samples * share * (1 - share))
    return drop > max(PAIRED_ERRORS * paired, UNPAIRED_ERRORS * unpaired)


@dataclass
class Contender:
    """A version, and what is known of how it does on the check samples."""

    version: int
    model: Model
    created: float = field(default_factory=time.time)
    answers: dict[int, str] = field(default_factory=dict)
    has_learned: dict[int, bool] = field(default_factory=dict)
    right: set[int] = field(default_factory=set)  # By today's labels.


class Judge:
    """Holds the few versions that matter: the latest, the best, the fallback and the pinned one."""

    def __init__(self, checks: CheckSet, fingerprint: str) -> None:
        self._checks, self._fingerprint = checks, fingerprint
        self._loaded: dict[int, Contender | None] = {}

    def load(self, connection: Connection, version: int | None) -> Contender | None:
        """Return None if there is no such version, or if it cannot be read."""
        if version is None:
            return None
        if version not in self._loaded:
            try:
                model = Model.from_bytes(versions.model(connection, version))
                self._loaded[version] = Contender(
                    version, model, versions.created(connection, version)
                )
            except (UnreadableModel, NotFound) as error:
                _log.error("learner cannot read a version", version=version, error=str(error))
                self._loaded[version] = None
        return self._loaded[version]

    def verdict(self, connection: Connection, now: State, latest: Contender) -> Verdict:
        self._loaded[latest.version] = latest
        verdict = self._compare(connection, now, latest) if self._checks.labels else Verdict()
        needed = {latest.version, verdict.best, verdict.fallback, now.pinned}
        self._loaded = {v: found for v, found in self._loaded.items() if v in needed}
        return verdict

    def _compare(self, connection: Connection, now: State, latest: Contender) -> Verdict:
        today = classes.names_today(connection)
        labels = {id: today(label) for id, label in self._checks.labels.items()}
        serving, best, pinned = (
            self.load(connection, version)
            for version in (now.fallback or now.latest, now.best, now.pinned)
        )
        scores = {
            contender.version: self._score(connection, contender, labels, today)
            for contender in (latest, serving, best, pinned)
            if contender
        }
        serving = serving or best or latest
        if not best or time.time() - best.created > MONTH or len(serving.right) >= len(best.right):
            best = serving

        bar, lost = best.right, best.right - latest.right
        if is_clearly_worse(latest.right, bar, len(labels)):
            # A version gets no credit for a chip that it learned before that became a check sample.
            bar = bar - {id for id in lost if self._has_learned(connection, best, id)}
        if not is_clearly_worse(latest.right, bar, len(labels)):
            return Verdict(
                (latest if len(latest.right) >= len(bar) else best).version, scores=scores
            )
        if serving is latest or is_clearly_worse(serving.right, bar, len(labels)):
            serving = best
        [(worst, _)] = Counter(sorted(labels[id] for id in lost)).most_common(1)
        reason = (
            f"It gets {len(latest.right) / len(labels):.1%} of the {len(labels):,} check samples "
            f"right, and version {best.version} gets {len(best.right) / len(labels):.1%}. "
            f"The class {worst!r} lost the most."
        )
        return Verdict(best.version, serving.version, reason, scores)

    def _score(
        self,
        connection: Connection,
        contender: Contender,
        labels: Mapping[int, str],
        today: Callable[[str], str],
    ) -> CheckScore:
        model, answers = contender.model, contender.answers
        found = {id: self._vector(connection, model, id) for id in labels.keys() - answers.keys()}
        answers |= dict.fromkeys(found, "")  # This stays for a chip that the version cannot read.
        if vectors := {id: vector for id, vector in found.items() if vector is not None}:
            best = model.assess(np.array(list(vectors.values())))[0].argmax(axis=1)
            answers |= {id: model.classes[k] for id, k in zip(vectors, best, strict=True)}
        contender.right = {id for id, label in labels.items() if today(answers[id]) == label}
        sizes, right = Counter(labels.values()), Counter(labels[id] for id in contender.right)
        by_class = {c: Share(samples=n, accuracy=right[c] / n) for c, n in sorted(sizes.items())}
        return CheckScore(
            samples=len(labels), accuracy=right.total() / len(labels), classes=by_class
        )

    def _vector(self, connection: Connection, model: Model, id: int) -> NDArray[Any] | None:
        if model.preset.fingerprint == self._fingerprint:
            return self._checks.vectors[id]
        pixels = stored_pixels(connection, model.reader, id)
        return None if pixels is None else model.features.transform([pixels])[0]

    def _has_learned(self, connection: Connection, contender: Contender, id: int) -> bool:
        model, known = contender.model, contender.has_learned
        if id not in known:
            vector = self._vector(connection, model, id)
            known[id] = vector is not None and has_learned(connection, model, id, vector)
        return known[id]
