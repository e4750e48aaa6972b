"""The means and covariances of per-pixel features, and the logarithms of those matrices."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import compiled


@compiled
def moments(features: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the means and the covariance of features (P, n), which it centres in place."""
    size, count = features.shape
    means, covariance = np.empty(size, np.float32), np.empty((size, size), np.float32)
    for a in range(size):
        total = np.float32(0)
        for n in range(count):
            total += features[a, n]
        mean = means[a] = np.float32(total / count)
        for n in range(count):
            features[a, n] -= mean
    # Eight sums at a time are over twice as fast as one.
    for first in range(0, size, 2):
        last = min(first + 1, size - 1)
        for start in range(0, last + 1, 4):
            b = start, min(start + 1, last), min(start + 2, last), min(start + 3, last)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = np.float32(0)
            for n in range(count):
                u, v = features[first, n], features[last, n]
                w, x = features[b[0], n], features[b[1], n]
                y, z = features[b[2], n], features[b[3], n]
                s0, s1, s2, s3 = s0 + u * w, s1 + u * x, s2 + u * y, s3 + u * z
                t0, t1, t2, t3 = t0 + v * w, t1 + v * x, t2 + v * y, t3 + v * z
            for a, sums in ((first, (s0, s1, s2, s3)), (last, (t0, t1, t2, t3))):
                for k in range(4):
                    covariance[a, b[k]] = covariance[b[k], a] = sums[k] / count
    return means, covariance


def matrix_logarithm(C: NDArray[Any], floor: float) -> NDArray[Any]:
    """Return log(C + floor·I) for a covariance matrix, or for each of a stack."""
    values, vectors = np.linalg.eigh(C)
    logs = np.log(np.maximum(values, 0) + floor)
    return np.asarray((vectors * logs[..., None, :]) @ vectors.swapaxes(-1, -2))


@cache
def triangle(side: int) -> tuple[tuple[NDArray[np.intp], ...], NDArray[np.float64]]:
    """Return the upper triangle's indices, and weights that give it the whole matrix's norm."""
    rows, columns = np.triu_indices(side)
    return (rows, columns), np.where(rows == columns, 1, np.sqrt(2))
