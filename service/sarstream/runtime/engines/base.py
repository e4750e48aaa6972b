"""What the trainer asks of a learning method.

An engine supplies a space in which to take distances, and a classifier that scores a chip from its
squared distances to some of the training rows. The trainer and the model do the rest.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sarstream.learning.embedding import Embedding
from sarstream.runtime.training_set import Rows

Arrays = Mapping[str, NDArray[Any]]


class Settings(BaseModel):
    """One table of a preset's TOML file."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Scorer(Protocol):
    """A trained classifier: immutable, and safe to share between threads."""

    def scores(self, distances: NDArray[Any]) -> NDArray[Any]:
        """Map squared distances to the support, (n, support), to class scores, (n, classes).

        The best class scores highest, by about 1 to 2 when it is clear. `distances` is a float32
        view that may be strided, and must not be changed.
        """

    def arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


class Engine(Protocol):
    """A learning method, with whatever it carries from one retrain to the next."""

    settings_type: ClassVar[type[Settings]]
    scorer_type: ClassVar[type[Scorer]]

    def __init__(self, settings: Any, seed: int, arrays: Arrays) -> None:
        """Go on from what `arrays()` returned, or start afresh when `arrays` is empty."""

    def fold(self, vectors: NDArray[Any]) -> None:
        """See new chips, float32 (n, d). Each comes once, even across restarts."""

    def renew(self, rows: Rows) -> Embedding:
        """Choose the space anew. Called first, and whenever the samples have changed enough."""

    def fit(
        self, points: NDArray[Any], rows: Rows, *, trial: bool = False
    ) -> tuple[Scorer, NDArray[Any]]:
        """Return a classifier for `rows.classes`, and the indices of the rows that support it.

        `points` holds every row in the latest embedding. `rows.keys` tells which rows an earlier
        call has seen. A trial lacks some samples, on which the trainer then calibrates: it must
        leave the engine as it was.
        """

    def arrays(self) -> Arrays:
        """Return the state to checkpoint."""

    def figures(self) -> dict[str, float]:
        """Return measures of the engine's health, such as `reconstruction_error`."""
