"""What the feature sets share: scikit-learn's protocol for a transformer that learns nothing."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

Images = Sequence[NDArray[Any]] | NDArray[Any]
Vectors = NDArray[np.float32]


class Description(NamedTuple):
    """One way to describe a chip, and where it lies in a feature vector."""

    columns: slice
    mixed_units: bool = False  # If so, each feature must be standardised by itself.
    prior: float = 0.0  # Its weight until the training chips show a better one.


class StatelessTransformer(TransformerMixin, BaseEstimator):
    """Takes images of mixed sizes, and needs no `fit`."""

    @property
    def layout(self) -> dict[str, Description]:
        """The descriptions that a learner may weight. It is empty if the vector is one whole."""
        return {}

    @property
    def signature(self) -> slice:
        """The columns that serve only to recognise near duplicates, if there are any."""
        return slice(0, 0)

    @property
    def ground_column(self) -> int | None:
        """The column that is 1 in the vectors from `on_other_ground`, if there are such vectors."""
        return None

    def only(self, descriptions: Collection[str]) -> Self:
        """Return a transformer that computes these descriptions, and leaves zeros for the rest."""
        return self

    def fit(self, images: Images, y: object = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
