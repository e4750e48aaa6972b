"""The map from feature vectors to the space in which distances are taken."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.affine import AffineMap
from sarstream.learning.rounding import as_float32, quantise
from sarstream.learning.weighting import Weighting


@dataclass(frozen=True)
class Embedding:
    """z = weighting(v) @ matrix · factors − offset, in float32."""

    matrix: NDArray[Any]  # (d, r), or (d,) to scale each feature by itself.
    factors: NDArray[np.float32]  # (r,), or one for all.
    offset: NDArray[np.float32]  # (r,)
    atoms: NDArray[Any] | None = None  # (rank, d): basis vectors, used only for pictures.
    weighting: Weighting | None = None  # If there is one, d is the length of its result.

    @classmethod
    def standardised(
        cls, matrix: NDArray[Any], vectors: NDArray[Any], atoms: NDArray[Any] | None = None
    ) -> Self:
        """Scale and shift `matrix` so that `vectors` land around 0, with a total variance of 1."""
        steps = np.ones(1, np.float32)
        if matrix.ndim == 2:  # With 8 bits, the directions turn by less than a degree.
            whole, steps = quantise(matrix.T, np.int8)
            matrix, steps = whole.T, steps[:, 0]
        points = cls(matrix, steps, np.zeros(matrix.shape[-1], np.float32))(vectors)
        centre = points.mean(axis=0, dtype=np.float64)
        spread = np.sqrt(points.var(axis=0, dtype=np.float64).sum())
        # If all the chips are the same, their spread is rounding error. Do not magnify it.
        scale = max(spread, 1e-3 * float(np.linalg.norm(centre))) or 1.0
        factors, offset = ((values / scale).astype(np.float32) for values in (steps, centre))
        return cls(matrix, factors, offset, atoms)

    @property
    def dimension(self) -> int:
        """The length of a feature vector."""
        return self.weighting.dimension if self.weighting else len(self.matrix)

    def __call__(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        """Map feature vectors to points (n, r)."""
        return self.project(self.weigh(vectors))

    def weigh(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        return self.weighting(vectors) if self.weighting else as_float32(vectors)

    def project(self, weighted: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.matrix.ndim == 1:
            return np.asarray(weighted * (self.matrix * self.factors) - self.offset)
        return self._map(weighted)

    @cached_property
    def _map(self) -> AffineMap:
        return AffineMap(self.matrix, self.factors, -self.offset, plus_square=False)

    def reconstruct(self, vector: NDArray[Any]) -> NDArray[np.float32] | None:
        """Return (2, d): a weighted vector, and its projection onto the atoms' span, if any."""
        if self.atoms is None:
            return None
        seen = self.weigh(vector[None])
        rebuilt = np.maximum(seen @ self._pseudo_inverse @ self.atoms, 0)
        return self._laid_out(np.vstack([seen, rebuilt]))

    def atom_vectors(self) -> list[NDArray[Any]]:
        """Return the atoms, each laid out as a feature vector."""
        return [] if self.atoms is None else list(self._laid_out(self.atoms))

    def _laid_out(self, weighted: NDArray[Any]) -> NDArray[np.float32]:
        return self.weighting.laid_out(weighted) if self.weighting else weighted.astype(np.float32)

    @cached_property
    def _pseudo_inverse(self) -> NDArray[Any]:
        return np.linalg.pinv(np.asarray(self.atoms, np.float32), rtol=1e-4)

    def arrays(self) -> dict[str, NDArray[Any]]:
        atoms = {} if self.atoms is None else {"atoms": self.atoms}
        weighting = self.weighting.arrays() if self.weighting else {}
        own = {"matrix": self.matrix, "factors": self.factors, "offset": self.offset}
        return own | atoms | weighting

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        weighting = Weighting.from_arrays(arrays)
        factors = arrays.get("factors", np.ones(1, np.float32))  # Format 1 has none.
        return cls(arrays["matrix"], factors, arrays["offset"], arrays.get("atoms"), weighting)


def damping(differences: NDArray[Any], strength: float) -> NDArray[Any]:
    """Return a matrix that shrinks each direction by how much `differences` vary along it."""
    variances, axes = np.linalg.eigh(differences.T.astype(np.float64) @ differences)
    return np.asarray(axes / np.sqrt(1 + strength * variances.clip(0) / (variances.mean() or 1)))
