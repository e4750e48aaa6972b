"""The cost of Lp-INMF, minimised exactly over one atom or one row of codes at a time (HALS).

Arrays hold one atom a row: W and A are (r, d), H and C = WᵀV are (r, n), and G = WᵀW is (r, r).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import njit

TILE = 128  # This many columns are updated together, so that they stay in the CPU's cache.
NEWTON_STEPS = 3


def update_codes(
    H: NDArray[Any], G: NDArray[Any], C: NDArray[Any], lam: float, p: float, sweeps: int
) -> None:
    """Lower ½‖V − WH‖² + λ‖H‖ₚᵖ over H ≥ 0, in place."""
    _descend(H, G, C, float(lam), float(p), sweeps)


def update_basis(W: NDArray[Any], A: NDArray[Any], B: NDArray[Any]) -> NDArray[Any]:
    """Return a W ≥ 0 with a lower ½ tr(WBWᵀ) − tr(WᵀA)."""
    updated = W.copy()
    _descend(updated, B, A, 0.0, 1.0, 1)
    return updated


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _descend(
    X: NDArray[Any], G: NDArray[Any], C: NDArray[Any], lam: float, p: float, sweeps: int
) -> None:
    """Sweep the rows of X ≥ 0, to lower ½ tr(XᵀGX) − tr(CᵀX) + λ‖X‖ₚᵖ."""
    r, n = X.shape
    padded = -(-r // 4) * 4
    tile = np.zeros((padded, TILE), np.float32)
    g = np.zeros((r, padded), np.float32)
    for k in range(r):
        for j in range(r):
            if j != k and G[k, k] > 0:
                g[k, j] = G[k, j] / G[k, k]
    z = np.zeros(TILE, np.float32)
    for start in range(0, n, TILE):
        width = min(TILE, n - start)
        for k in range(r):
            source = X[k, start : start + width]
            for i in range(width):
                tile[k, i] = source[i]
        for step in range(sweeps * r):
            k = step % r
            if G[k, k] < 1e-20:
                continue
            target, inverse = C[k, start : start + width], np.float32(1 / G[k, k])
            for i in range(width):
                z[i] = target[i] * inverse
            for j in range(0, padded, 4):
                g0, g1, g2, g3 = g[k, j], g[k, j + 1], g[k, j + 2], g[k, j + 3]
                for i in range(width):
                    z[i] -= (g0 * tile[j, i] + g1 * tile[j + 1, i]) + (
                        g2 * tile[j + 2, i] + g3 * tile[j + 3, i]
                    )
            shrink(z[:width], lam * inverse, p, tile[k])
        for k in range(r):
            result = X[k, start : start + width]
            for i in range(width):
                result[i] = tile[k, i]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def shrink(z: NDArray[Any], mu: float, p: float, out: NDArray[Any]) -> None:
    """Write the h ≥ 0 that minimises ½(h − z)² + μhᵖ, for each z."""
    zero = np.float32(0)
    if mu < 1e-20 or p == 1:
        for i in range(len(z)):
            out[i] = max(z[i] - np.float32(mu), zero)
        return
    # Below the threshold, h = 0 is best. Above it, Newton's method goes from z to the minimum.
    jump = (2 * mu * (1 - p)) ** (1 / (2 - p))
    threshold = np.float32(jump + mu * p * jump ** (p - 1))
    weight, q = np.float32(mu * p), np.float32(1 - p)
    for i in range(len(z)):
        out[i] = max(z[i], threshold)
    for _ in range(NEWTON_STEPS):
        for i in range(len(z)):
            h = out[i]
            gradient = weight / (np.sqrt(h) if p == 0.5 else h**q)
            out[i] = h - h * (h - max(z[i], threshold) + gradient) / (h - q * gradient)
    for i in range(len(z)):
        out[i] = out[i] if z[i] > threshold else zero
