"""Resizing, Gaussian smoothing and derivatives, as a product with a banded matrix on each side."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from sarstream.jit import compiled
from sarstream.products import ROWS, add_products

Planes = NDArray[np.floating[Any]]  # float32 in practice.


class Jet(NamedTuple):
    """The first and second derivatives at one scale σ, multiplied by σ and σ²."""

    x: Planes
    y: Planes
    xx: Planes
    xy: Planes
    yy: Planes


class _Filter:
    """A matrix whose rows are zero outside a band."""

    def __init__(self, matrix: NDArray[Any]) -> None:
        self._size, padded = len(matrix), np.pad(matrix, [(0, -len(matrix) % ROWS), (0, 0)])
        used = padded.reshape(-1, ROWS, matrix.shape[1]).any(axis=1)
        self._bands = np.column_stack([used.argmax(axis=1), used.cumsum(axis=1).argmax(axis=1) + 1])
        self._matrix = padded.astype(np.float32)

    def __call__(self, image: NDArray[Any], start: int = 0, stop: int | None = None) -> Planes:
        """Return (matrix @ image[:, start:stop])ᵀ."""
        padded: Planes = _filtered(self._matrix, self._bands, image, start, stop or image.shape[1])
        return padded if self._size % ROWS == 0 else padded[:, : self._size].copy()


@compiled
def _filtered(matrix: Planes, bands: Any, image: NDArray[Any], start: int, stop: int) -> Planes:
    result = np.empty((stop - start, len(matrix)), np.float32)
    rows = np.empty((ROWS, image.shape[1]), np.float32)
    for k in range(len(bands)):
        rows[:] = 0
        add_products(rows, matrix[k * ROWS :], image, 0, ROWS, bands[k], (start, stop))
        for j in range(stop - start):
            for p in range(ROWS):
                result[j, k * ROWS + p] = rows[p, np.uintp(start + j)]
    return result


@lru_cache(maxsize=256)
def _gaussian(length: int, sigma: float, step: int, *orders: int) -> _Filter:
    """Return the filters that take derivatives of `length` pixels, and average each `step`."""
    matrices = []
    for order in orders:
        matrix = scipy.ndimage.gaussian_filter1d(np.eye(length), sigma, 0, order) * sigma**order
        if order:  # A sampled second derivative does not quite vanish on a constant.
            matrix -= np.diag(matrix.sum(axis=1))
        matrices.append(matrix.reshape(-1, step, length).mean(axis=1))
    return _Filter(np.vstack(matrices))


@lru_cache(maxsize=64)
def _bilinear(length: int, size: int) -> _Filter:
    """Return the filter that resizes as Pillow does. It widens when it shrinks."""
    step = length / size
    offsets = np.arange(length) + 0.5 - (np.arange(size)[:, None] + 0.5) * step
    weights = (1 - np.abs(offsets) / max(step, 1)).clip(0)
    return _Filter(weights / weights.sum(axis=1, keepdims=True))


def resize(image: NDArray[Any], rows: int, columns: int) -> Planes:
    """Turn an image (H, W, C) into planes (C, rows, columns)."""
    height, width, _ = image.shape
    turned = _bilinear(height, rows)(image.reshape(height, -1))
    return _bilinear(width, columns)(turned.reshape(width, -1)).reshape(-1, rows, columns)


def smooth(planes: Planes, sigma: float) -> Planes:
    """Blur planes (P, H, W)."""
    for length in planes.shape[1:]:  # Side by side, the planes make longer and so faster loops.
        turned = _gaussian(length, sigma, 1, 0)(np.concatenate(planes, axis=1))
        planes = turned.reshape(len(planes), -1, length)
    return planes


def jet(plane: Planes, sigma: float, step: int = 1) -> Jet:
    """Differentiate an (H, W) plane, and shrink the results by `step`."""
    height, width = plane.shape
    rows, down = height // step, _gaussian(height, sigma, step, 0, 1, 2)(plane)
    y = _gaussian(width, sigma, step, 0)(down, rows)
    x = _gaussian(width, sigma, step, 1)(down, 0, 2 * rows)
    xx = _gaussian(width, sigma, step, 2)(down, 0, rows)
    return Jet(x[:rows], y[:rows], xx, x[rows:], y[rows:])


def halve(planes: Planes) -> Planes:
    """Average each 2 × 2 pixels."""
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) / 4
