"""Gaussian smoothing and derivatives of small images, as two matrix products each."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

Planes = NDArray[np.floating[Any]]  # float32 in practice.


class Jet(NamedTuple):
    """The first and second derivatives at one scale σ, multiplied by σ and σ²."""

    x: Planes
    y: Planes
    xx: Planes
    xy: Planes
    yy: Planes


@lru_cache(maxsize=256)
def _filter(length: int, sigma: float, order: int, step: int) -> Planes:
    """Return the matrix that filters `length` pixels and then averages each `step` of them."""
    matrix = gaussian_filter1d(np.eye(length), sigma, axis=0, order=order) * sigma**order
    if order:  # A sampled second derivative does not quite vanish on a constant.
        matrix -= np.diag(matrix.sum(axis=1))
    pooled: Planes = matrix.reshape(-1, step, length).mean(axis=1).astype(np.float32)
    return pooled


def smooth(planes: Planes, sigma: float, step: int = 1) -> Planes:
    """Blur (..., H, W) planes, and shrink them by `step`."""
    height, width = planes.shape[-2:]
    return _filter(height, sigma, 0, step) @ planes @ _filter(width, sigma, 0, step).T


def jet(plane: Planes, sigma: float, step: int = 1) -> Jet:
    """Differentiate an (H, W) plane, and shrink the results by `step`."""
    height, width = plane.shape
    down = [_filter(height, sigma, order, step) @ plane for order in range(3)]
    across = [_filter(width, sigma, order, step).T for order in range(3)]
    return Jet(*(down[y] @ across[x] for x, y in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))))


def halve(planes: Planes) -> Planes:
    """Average each 2 × 2 pixels."""
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) / 4
