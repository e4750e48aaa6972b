"""Scores for training chips from classifiers that have seen neither them nor their copies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances
from sarstream.runtime.engines.base import Engine
from sarstream.runtime.training_set import Rows

FOLDS = 5
ENOUGH = 400  # No further fold is trained once this many chips have scores.
MOST = 1500  # Chips in one fold.


def held_out_scores(
    engine: Engine, points: NDArray[Any], rows: Rows
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the rows of some chips, and their scores. A class's only chip is never held out."""
    chips = rows.spread(len(rows))
    chips = chips[rows.counts[rows.y[chips]] > 1]
    found, scores = chips[:0], np.empty((0, len(rows.classes)), np.float32)
    for fold in range(FOLDS):
        held = chips[(rows.turn[chips] + rows.y[chips]) % FOLDS == fold][:MOST]
        if len(held) and len(found) < ENOUGH:
            kept = ~np.isin(rows.ids, rows.ids[held])
            rest = points[kept]
            scorer, support = engine.fit(rest, rows.select(kept), trial=True)
            distances = squared_distances(points[held], lift(rest[support]))
            found, scores = np.hstack([found, held]), np.vstack([scores, scorer.scores(distances)])
    return found, scores
