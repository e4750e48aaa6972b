"""What the trainer asks of a learning method.

An engine supplies an embedding in which distances are measured, and a classifier that scores a chip
from its squared distances to some training rows, its support. The trainer does the rest.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sarstream.features.base import Description
from sarstream.learning.embedding import Embedding
from sarstream.learning.rounding import Precision

if TYPE_CHECKING:
    from sarstream.runtime.training_rows import TrainingRows

Arrays = Mapping[str, NDArray[Any]]
Layout = Mapping[str, Description]


class SettingsTable(BaseModel):
    """One table of a preset's TOML file."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Scorer(Protocol):
    """A trained classifier: immutable, and safe to share between threads."""

    @property
    def gamma(self) -> float:
        """The γ of its RBF kernel."""

    def scores(self, distances: NDArray[Any]) -> NDArray[Any]:
        """Map squared distances to the support, (n, support), to class scores, (n, classes).

        The best class scores highest, by about 1 to 2 when it is clear. `distances` is float32,
        must not be changed, and may have more columns after the support's.
        """

    def arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


class Engine(Protocol):
    """A learning method, with whatever it carries from one retrain to the next."""

    precision: ClassVar[Precision]  # The points that it is given are rounded to this.

    def __init__(self, settings: Any, layout: Layout, seed: int, arrays: Arrays) -> None:
        """Continue from what `arrays()` returned, or start from nothing if `arrays` is empty."""

    def partial_fit(self, vectors: NDArray[Any]) -> None:
        """Take in new chips, as float32 (n, d). Each comes only once, even across restarts."""

    def choices(self) -> dict[str, Any]:
        """Return the latest choice as JSON values. Its "weights" name the descriptions in use."""

    def rows_to_learn(self, rows: "TrainingRows") -> "TrainingRows":
        """Return the rows that are of use in the latest embedding."""

    def refreshed(self, rows: "TrainingRows", *, afresh: bool) -> tuple[Self, Embedding]:
        """Return a copy of the engine that has chosen its settings again, and its new embedding.

        It is called first, and again when many samples have changed. Meanwhile another thread may
        call `fit`. With `afresh`, samples were deleted or relabelled, so nothing is kept that they
        caused.
        """

    def fit(
        self, points: NDArray[Any], rows: "TrainingRows", *, validation: bool = False
    ) -> tuple[Scorer, NDArray[Any]]:
        """Return a classifier for `rows.classes`, and the indices of its support rows.

        `points` holds every row in the latest embedding, and `rows.keys` tells which rows an
        earlier call has seen. With `validation`, some samples are held out for calibration, and
        the call must leave the engine as it was.
        """

    def arrays(self) -> Arrays:
        """Return the state to save in a checkpoint."""

    def reconstruction_error(self) -> float:
        """Return how badly the atoms fit the samples, from 0 to 1."""
