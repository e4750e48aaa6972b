"""What the feature sets share: scikit-learn's protocol for a transformer that learns nothing."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Images = Sequence[NDArray[Any]] | NDArray[Any]
Vectors = NDArray[np.float32]


class Description(NamedTuple):
    """One way to describe a chip, and where it lies in a feature vector."""

    columns: slice
    mixed_units: bool = False  # If so, each feature must be standardised by itself.
    prior: float = 0.0  # Its weight until the training chips show a better one.


class StatelessTransformer(ABC):
    """Takes images of mixed sizes, and needs no `fit`.

    It does not inherit from scikit-learn's classes, since importing those takes most of a second.
    """

    @abstractmethod
    def transform(self, images: Images) -> Vectors: ...

    @abstractmethod
    def picture(self, vector: Vectors) -> Vectors:
        """Draw a vector, a reconstruction or an atom."""

    def augment(
        self, image: NDArray[Any], count: int | None = None, vector: Vectors | None = None
    ) -> Vectors:
        """Return the vectors of the first `count` altered versions of an image, to train on."""
        return self.transform([])

    @property
    def augmentations(self) -> int:
        """The most vectors that `augment` returns."""
        return 0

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

    def fit_transform(self, images: Images, y: object = None) -> Vectors:
        return self.transform(images)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {name!r}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = type(self)().get_params()
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if v != defaults[k])
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            requires_fit=False,
            input_tags=InputTags(two_d_array=False, three_d_array=True),
        )
