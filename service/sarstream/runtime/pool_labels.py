"""Which labels can be inferred for the pool, and which to ask for next."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.asking import by_cover, by_reach
from sarstream.learning.embedding import Embedding
from sarstream.learning.ridge import KernelRidge
from sarstream.learning.sampling import hashed
from sarstream.learning.spreading import Spreading, margins
from sarstream.runtime.pool_graph import PoolGraph
from sarstream.runtime.training_set import TrainingSet

MAX_COMPARED = 1000  # Spreading is compared with a classifier on this many labels.
MAX_CANDIDATES = 2000  # Where labels do not spread, each choice is made among this many chips.
MAX_PASSED = 2000  # The most chips, skipped or being labelled, that a choice keeps away from.
MAX_DOUBTED = 32
RELIABLE = 0.95  # Spreading that gets this share of the given labels right is always used.
# A label is inferred if its margin is that of a typical held-out label. But it needs at least the
# first share of the margin at a given label, and never more than the second.
LEAST_MARGIN, ENOUGH_MARGIN = 0.1, 0.45
LEAD = 5  # Among a chip's ten neighbours.
BESIDE = 3  # Nearest neighbours.
DOUBT_MARGIN = 0.3  # The classifier's doubt falls by e for each step of this size in its margin.


@dataclass(frozen=True)
class Metric:
    """The space in which the classifier measures distances, and its kernel's γ there."""

    embedding: Embedding
    gamma: float


class PoolLabels:
    """What the given labels say about the pool. It is made again whenever a sample changes."""

    def __init__(self, samples: TrainingSet, graph: PoolGraph, metric: Metric | None) -> None:
        self._samples, self._graph = samples, graph
        self._metric = metric or Metric(graph.embedding, 1.0)
        self._classes = sorted(samples.counts)
        index = {label: k for k, label in enumerate(self._classes)}
        y = np.array([index.get(samples.labels.get(id, ""), -1) for id in graph.ids.tolist()])
        self._pooled = np.flatnonzero(y < 0)
        # In a shuffled order, so that folds and subsets are drawn fairly.
        self._given = np.flatnonzero(y >= 0)[hashed(graph.ids[y >= 0]).argsort()]
        self._y = y[self._given]

    @cached_property
    def inferred(self) -> dict[int, str]:
        """The labels of the pool chips that are sure enough, if spreading is of use at all."""
        if not self._spreads:
            return {}
        scores, ids, held_out = self._spreading.scores, self._graph.ids, self._held_out
        least, enough = np.median(margins(scores[self._given])) * np.array(
            [LEAST_MARGIN, ENOUGH_MARGIN]
        )
        best = scores.argmax(axis=1)
        sure = margins(scores) > np.median(margins(held_out)).clip(least, enough)
        # A chip beside a chain has no link to it, but most of its neighbours are there.
        around = self._graph.neighbours_of(loose := np.flatnonzero(~sure))
        votes = np.zeros((len(loose), len(self._classes)))
        np.add.at(votes, (np.arange(len(loose))[:, None], best[around]), sure[around])
        best[loose], sure[loose] = votes.argmax(axis=1), margins(votes) >= LEAD
        # No inferred label stands right beside a given one that differs.
        beside = self._graph.neighbours_of(self._given)[:, :BESIDE]
        sure[beside[best[beside] != self._y[:, None]]] = False
        nodes = self._pooled[sure[self._pooled]]
        return {
            id: self._classes[k] for id, k in zip(ids[nodes].tolist(), best[nodes], strict=True)
        }

    def sources(self) -> dict[int, int]:
        """Map each inferred label that rests mostly on a contradicted label to that one's id."""
        if not self.inferred:
            return {}
        scores, ids = self._spreading.scores, self._graph.ids
        found: dict[int, int] = {}
        doubt = margins(self._held_out) * (self._held_out.argmax(axis=1) != self._y)
        for k in np.argsort(-doubt)[: min(np.count_nonzero(doubt), MAX_DOUBTED)]:
            node, own = self._given[k], scores[:, self._y[k]]
            share = self._spreading.reach(node) * own[node]
            rests = (2 * share > own) & (own == scores.max(axis=1))
            found |= dict.fromkeys(ids[rests].tolist(), int(ids[node]))
        return found

    def to_ask(self, count: int, passed: Collection[int]) -> list[int]:
        """Return the ids that are most worth labelling, given those that were passed over."""
        ids = self._graph.ids
        is_passed = np.isin(ids[self._pooled], list(passed))
        candidates, taken = self._pooled[~is_passed], self._pooled[is_passed][-MAX_PASSED:]
        if not len(candidates):
            return []
        choose = self._along_chains if self._spreads else self._by_cover
        return list(ids[list(islice(choose(candidates, taken), count))].tolist())

    def _along_chains(self, candidates: NDArray[Any], taken: NDArray[Any]) -> Iterator[int]:
        # A skipped chip counts as a class of its own, so the rest of its chain is left alone.
        classes, weights = len(self._classes), self._graph.weights
        nodes, y = (
            np.hstack([self._given, taken]),
            np.hstack([self._y, np.full_like(taken, classes)]),
        )
        spreading = Spreading(weights, nodes, y, classes + 1)
        density = weights @ (weights @ weights.sum(axis=1))
        worth = (1 - margins(spreading.scores)) * (density / (density.mean() or 1) + 1e-3) ** 0.1
        return by_reach(worth, spreading.reach, candidates)

    def _by_cover(self, candidates: NDArray[Any], taken: NDArray[Any]) -> Iterator[int]:
        shuffled = hashed(self._graph.ids[candidates] * len(self._given) + 1).argsort()
        candidates = candidates[shuffled[:MAX_CANDIDATES]]
        points, doubt = self._points(candidates), np.ones(len(candidates))
        if len(self._classes) > 1:
            doubt = np.exp(-margins(self._classifier.scores(points)) / DOUBT_MARGIN)
        chosen = by_cover(points, doubt, self._points(np.hstack([self._given, taken])))
        return (candidates[k] for k in chosen)

    @cached_property
    def _spreads(self) -> bool:
        """Whether held-out labels show that spreading is reliable, or beats the classifier."""
        if len(self._classes) < 2:
            return False
        y = self._y[:MAX_COMPARED]
        scores = self._held_out[: len(y)]
        spread = (scores.argmax(axis=1) == y) & (margins(scores) > 0)
        classified = self._classifier.held_out_scores.argmax(axis=1) == y
        gained, lost = (spread & ~classified).sum(), (classified & ~spread).sum()
        return bool(spread.mean() >= RELIABLE or gained - lost > 2 * (gained + lost) ** 0.5)

    @cached_property
    def _spreading(self) -> Spreading:
        return Spreading(self._graph.weights, self._given, self._y, len(self._classes))

    @cached_property
    def _held_out(self) -> NDArray[np.float64]:
        return self._spreading.held_out_scores()

    @cached_property
    def _classifier(self) -> KernelRidge:
        points, y = self._points(self._given[:MAX_COMPARED]), self._y[:MAX_COMPARED]
        return KernelRidge(points, y, len(self._classes), self._metric.gamma)

    def _points(self, nodes: NDArray[Any]) -> NDArray[np.float32]:
        return self._metric.embedding(self._graph.vectors(self._graph.ids[nodes]))
