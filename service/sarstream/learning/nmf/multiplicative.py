"""The multiplicative rules of Dang et al., equations 16 and 17.

Arrays hold one atom a row: W and A are (r, d), H and C = WᵀV are (r, n), and G = WᵀW is (r, r).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOOR = 1e-9  # Entries stay above 0, since multiplying cannot lift a zero and 0^(p−1) is infinite.


def update_codes(
    H: NDArray[Any], G: NDArray[Any], C: NDArray[Any], lam: float, p: float, sweeps: int
) -> None:
    """h ← h ∘ Wᵀv / (WᵀWh + λp h^(p−1)), in place."""
    for _ in range(sweeps):
        np.maximum(H, FLOOR, out=H)
        H *= C / (G @ H + lam * p * H ** (p - 1))


def update_basis(W: NDArray[Any], A: NDArray[Any], B: NDArray[Any]) -> NDArray[Any]:
    """Return W ∘ A / WB, where A and B already hold the new sample's vhᵀ and hhᵀ."""
    updated = B @ W
    updated += FLOOR**2
    np.divide(A, updated, out=updated)
    updated *= W
    return np.asarray(np.maximum(updated, FLOOR, out=updated))
