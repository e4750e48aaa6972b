"""A second classifier, for chips whose ground is brighter, darker or noisier than in training.

An object's contrast with the ground is often a good hint of its class. One classifier that learns
to do without the hint gets worse on ordinary chips. So a second one learns the changed chips, and
answers only where the first one is in doubt and it is sure itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.references import References
from sarstream.runtime.engines.base import Arrays, Scorer

GROUND_CHIPS = 3000  # It learns from about this many chips at most.
FAMILIAR = 0.75  # It is not asked about a chip with less novelty than this.
# It has half the say where its best score is SURE * ratio - HEAD_START, with the ratio of the two
# classifiers' squared distances to their nearest rows. Its say goes from none to all over STEP.
SURE, HEAD_START, STEP = 0.5, 0.22, 0.25


@dataclass(frozen=True)
class OtherGround:
    references: References  # The scorer's support.
    scorer: Scorer

    def share(self, scores: NDArray[Any], own: NDArray[Any], first: NDArray[Any]) -> NDArray[Any]:
        """Return its say, from 0 to 1, given its scores and each classifier's least distance."""
        ratio = own / first.clip(1e-9)
        lead = scores.max(axis=1) + HEAD_START - SURE * ratio
        return np.asarray(np.clip(0.5 + lead / STEP, 0, 1))

    def parts(self) -> dict[str, Arrays]:
        return {"ground_references": self.references.arrays(), "ground": self.scorer.arrays()}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Arrays], scorer_type: type[Scorer]) -> Self | None:
        if "ground" not in parts:
            return None
        references = References.from_arrays(parts["ground_references"])
        return cls(references, scorer_type.from_arrays(parts["ground"]))
