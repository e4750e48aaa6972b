"""Which descriptions the `inmf` engine uses, with what weights, and under what kernel width."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.features.base import Description
from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.selection import Choice, Search
from sarstream.learning.weighting import Weighting
from sarstream.runtime.training_rows import TrainingRows

PRIOR_GAMMA = 2.0
SEARCH_CHIPS = 720  # A candidate is scored on this many, in about 10 ms.
SEARCH_ROWS = 2160  # With their first augmentations, they may come to this many.


class Chooser:
    """Holds the choice. `weights` and `gamma` fix their part of it, unless they are None."""

    def __init__(
        self,
        layout: Mapping[str, Description],
        weights: Mapping[str, float] | None,
        gamma: float | None,
    ) -> None:
        self._layout = layout
        self._free = bool(layout) and weights is None, bool(layout) and gamma is None
        priors = (weights.get(name, 0) if weights else p.prior for name, p in layout.items())
        self.choice = self._prior = Choice(tuple(priors), gamma or PRIOR_GAMMA)

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self._layout, self.choice.shares, strict=True))

    @property
    def uses_augmentations(self) -> bool:
        """Augmentations differ from their chip only in the first description."""
        return not self._layout or self.choice.weights[0] > 0

    def first_weighting(self, dimension: int) -> Weighting | None:
        """Return the weighting for the chips that come before the first refresh."""
        parts = [Weighting.unchanged(dimension, part.columns) for part in self._layout.values()]
        return parts[0] if parts else None

    def weighting(self, vectors: NDArray[Any]) -> Weighting | None:
        if not any(self.choice.weights[1:]):
            return self.first_weighting(vectors.shape[1])
        shares = zip(self._layout.values(), self.choice.shares, strict=True)
        return Weighting.fit(vectors, [(p.columns, p.mixed_units, s) for p, s in shares if s])

    def search(self, rows: TrainingRows, afresh: bool) -> None:
        """Choose again. With `afresh`, the current choice is not favoured."""
        if not any(self._free):
            return
        chips = rows.distinct_chips(SEARCH_CHIPS)
        most = max(len(rows.vectors_by_id[id]) for id in rows.ids[chips].tolist())
        views = [rows.vectors(chips, k) for k in range(min(most, SEARCH_ROWS // len(chips)))]
        distances = []
        for k, part in enumerate(self._layout.values()):
            weigh = Weighting.fit(views[0], [(part.columns, part.mixed_units, 1.0)])
            weighted = [weigh(view) for view in (views if k == 0 else views[:1])]
            own = weighted[0] - (centre := weighted[0].mean(axis=0))
            distances.append(np.stack([squared_distances(own, lift(v - centre)) for v in weighted]))
        search = Search(distances, rows.y[chips], self._prior, *self._free)
        self.choice = search.next_choice(self._prior if afresh else self.choice)
