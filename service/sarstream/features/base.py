"""What the feature sets share: scikit-learn's protocol for a transformer that learns nothing."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

Images = Sequence[NDArray[Any]] | NDArray[Any]
Vectors = NDArray[np.float32]


class StatelessTransformer(TransformerMixin, BaseEstimator):
    """Takes images of mixed sizes, and needs no `fit`."""

    def fit(self, images: Images, y: object = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
