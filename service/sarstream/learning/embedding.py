"""The affine map from feature vectors to the space in which distances are taken."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.packed import PackedMatrix


@dataclass(frozen=True)
class Embedding:
    """z = v @ matrix − offset, in float32."""

    matrix: NDArray[np.float32]  # (d, r), or (d,) to scale each feature by itself.
    offset: NDArray[np.float32]  # (r,)
    atoms: NDArray[np.float32] | None = None  # (rank, d): basis vectors, used only for pictures.

    @classmethod
    def standardised(
        cls, matrix: NDArray[Any], vectors: NDArray[Any], atoms: NDArray[Any] | None = None
    ) -> Self:
        """Scale and shift `matrix` so that `vectors` land around 0, with a total variance of 1."""
        points = cls(matrix.astype(np.float32), np.zeros(matrix.shape[-1], np.float32))(vectors)
        centre = points.mean(axis=0, dtype=np.float64)
        spread = np.sqrt(points.var(axis=0, dtype=np.float64).sum())
        # If all the chips are the same, their spread is rounding error. Do not magnify it.
        scale = max(spread, 1e-3 * float(np.linalg.norm(centre))) or 1.0
        return cls(
            np.ascontiguousarray(matrix / scale, np.float32),
            (centre / scale).astype(np.float32),
            atoms,
        )

    def __call__(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        """Map vectors (n, d) to points (n, r)."""
        if self.matrix.ndim == 1:
            return np.asarray(vectors, np.float32) * self.matrix - self.offset
        return self._packed(vectors)

    @cached_property
    def _packed(self) -> PackedMatrix:
        return PackedMatrix(self.matrix, -self.offset)

    def reconstruct(self, vector: NDArray[Any]) -> NDArray[Any] | None:
        """Project onto the atoms' span and clip at zero. Return None if there are no atoms."""
        if self.atoms is None:
            return None
        return np.asarray(np.maximum(vector @ self._pseudo_inverse @ self.atoms, 0), np.float32)

    @cached_property
    def _pseudo_inverse(self) -> NDArray[Any]:
        return np.linalg.pinv(np.asarray(self.atoms), rtol=1e-4)

    def arrays(self) -> dict[str, NDArray[Any]]:
        atoms = {} if self.atoms is None else {"atoms": self.atoms}
        return {"matrix": self.matrix, "offset": self.offset, **atoms}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(arrays["matrix"], arrays["offset"], arrays.get("atoms"))
