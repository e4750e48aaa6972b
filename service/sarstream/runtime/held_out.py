"""Cross-validation: score training chips with classifiers that have not seen them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.sampling import folds, rank_in_class
from sarstream.runtime.engines.base import Engine
from sarstream.runtime.training_rows import TrainingRows

ENOUGH_CHIPS = 400  # No further fold is trained once this many chips have scores.


def held_out_scores(
    engine: Engine, points: NDArray[Any], rows: TrainingRows
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the rows of some chips, and their scores.

    A chip is held out together with its augmentations and near duplicates. The only chip of a
    class is never held out.
    """
    chips = rows.distinct_chips()
    found, scores = chips[:0], np.empty((0, len(rows.classes)), np.float32)
    for fold in folds(rows.y[chips], rank_in_class(rows.y[chips], rows.random_rank[chips])):
        if len(found) < ENOUGH_CHIPS:
            held = chips[fold]
            kept = ~np.isin(rows.groups, rows.groups[held])
            rest = points[kept]
            scorer, support = engine.fit(rest, rows.select(kept), validation=True)
            distances = squared_distances(points[held], lift(rest[support]))
            found, scores = np.hstack([found, held]), np.vstack([scores, scorer.scores(distances)])
    return found, scores
