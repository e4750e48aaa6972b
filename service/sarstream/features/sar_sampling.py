"""Small compiled tools for float32 images: selecting, smoothing and warping."""

import math

import numpy as np
from numpy.typing import NDArray

from sarstream.jit import compiled, inlined

Plane = NDArray[np.float32]

TAPS = 8  # This many rows are blended in one pass.


@inlined
def kth_largest(values: Plane, k: int) -> float:
    """Return the k-th largest value, by bisection. Nonnegative floats sort as their bits do."""
    bits, found = values.ravel().view(np.int32), np.zeros(1, np.int32)
    for place in range(30, -1, -1):
        trial, count = np.int32(found[0] | 1 << place), np.int32(0)
        for i in range(len(bits)):
            count = np.int32(count + (bits[i] >= trial))
        if count >= k:
            found[0] = trial
    return float(found.view(np.float32)[0])


@inlined
def above(values: Plane, floor: float) -> Plane:
    """Return the values that are above `floor`, in one row."""
    flat, count = values.ravel(), np.uintp(0)
    found = np.empty(len(flat) + 1, np.float32)
    for i in range(len(flat)):
        found[count] = flat[i]
        count += np.uintp(flat[i] > np.float32(floor))
    return found[:count]


@inlined
def length(values: Plane) -> float:
    flat, total = values.ravel(), np.float32(0)
    for i in range(len(flat)):
        total += flat[i] * flat[i]
    return math.sqrt(total)


@inlined
def resample(
    image: Plane, count: int, step: float, row: float, column: float, sigma: float
) -> Plane:
    """Return count × count smoothed samples, `step` apart, around a point between pixels."""
    turned = sample_rows(image, count, step, row, sigma)
    samples: Plane = sample_rows(turned, count, step, column, sigma)
    return samples


@inlined
def sample_rows(image: Plane, count: int, step: float, centre: float, sigma: float) -> Plane:
    """Blend the rows into `count` new ones, and return those as columns. Outside is zero."""
    height, width = image.shape
    blended, weights = np.zeros((count, width), np.float32), np.empty(TAPS, np.float32)
    reach = 3 * sigma
    for i in range(count):
        at = centre + (i - (count - 1) / 2) * step
        for first in range(max(int(at - reach + 1), 0), min(int(at + reach + 1), height), TAPS):
            _put_weights(weights, first - at, sigma, height - first)
            for j in range(width):
                total = blended[i, j]
                for k in range(TAPS):
                    total += weights[k] * image[np.uintp(min(first + k, height - 1)), j]
                blended[i, j] = total
    turned = np.empty((width, count), np.float32)
    for j in range(width):
        for i in range(count):
            turned[j, i] = blended[i, j]
    return turned


@inlined
def resample_by_two(image: Plane, count: int, row: float, column: float, sigma: float) -> Plane:
    """Do as `resample` does with a step of 2, but twice as fast. The kernel must fit in TAPS.

    All the samples then have the same weights, so one loop can run along all the rows.
    """
    top, left = math.floor(row) - count - 2, math.floor(column) - count - 2
    down, across = np.empty(TAPS, np.float32), np.empty(TAPS, np.float32)
    _put_weights(down, top + count - 1 - row, sigma, TAPS)
    _put_weights(across, left + count - 1 - column, sigma, TAPS)
    half, first = count + TAPS // 2, max(left, 0)
    patch = np.zeros((2 * half, 2 * half), np.float32)
    for i in range(max(top, 0), min(top + 2 * half, image.shape[0])):
        for j in range(min(left + 2 * half, image.shape[1]) - first):
            patch[i - top, np.uintp(first - left + j)] = image[i, np.uintp(first + j)]
    pixels, narrow = patch.ravel(), np.empty(2 * half * half, np.float32)
    for n in range(len(narrow) - TAPS // 2):
        total = np.float32(0)
        for k in range(TAPS):
            total += across[k] * pixels[2 * n + k]
        narrow[n] = total
    samples = np.empty((count, count), np.float32)
    for i in range(count):
        for j in range(count):
            total = np.float32(0)
            for k in range(TAPS):
                total += down[k] * narrow[np.uintp((2 * i + k) * half + j)]
            samples[i, j] = total
    return samples


@inlined
def _put_weights(weights: Plane, first: float, sigma: float, count: int) -> None:
    """Weigh `count` pixels, from an offset of `first`, and give any more no weight.

    The triweight kernel is close to a Gaussian, and far cheaper.
    """
    inverse = np.float32(1 / (3 * sigma))
    for k in range(TAPS):
        offset = (np.float32(first) + np.float32(k)) * inverse
        bell = max(np.float32(k < count) - offset * offset, np.float32(0))
        weights[k] = np.float32(35 / 32) * inverse * bell * bell * bell


@inlined
def blur(image: Plane) -> Plane:
    """Smooth with the weights ¼, ½, ¼ in both directions, repeating the pixels at the edges."""
    height, width = image.shape
    result, line = np.empty((height, width), np.float32), np.empty(width + 2, np.float32)
    for i in range(height):
        above, here, below = image[max(i - 1, 0)], image[i], image[min(i + 1, height - 1)]
        for j in range(width):
            line[j + 1] = (above[j] + here[j] + here[j] + below[j]) * np.float32(1 / 16)
        line[0], line[width + 1] = line[1], line[width]
        for j in range(width):
            result[i, j] = line[j] + line[j + 1] + line[j + 1] + line[j + 2]
    return result


@compiled
def warp(image: Plane, angle: float, stretch: float, mirror: bool) -> Plane:
    """Mirror left to right, rotate by degrees, then stretch down the rows, about the middle.

    Each pixel is copied from the nearest one, since interpolation would smooth the speckle.
    """
    height, width = image.shape
    # A long, narrow chip grows, so that its object's ends stay in view as it turns.
    cos, sin = math.cos(angle * math.pi / 180), math.sin(angle * math.pi / 180)
    rows = height + 2 * int(max(width - height, 0) * abs(sin) / 2)
    columns = width + 2 * int(max(height - width, 0) * abs(sin) / 2)
    result, pixels = np.empty((rows, columns), np.float32), image.ravel()
    side = -1.0 if mirror else 1.0
    for i in range(rows):
        y = (i - (rows - 1) / 2) / stretch
        for j in range(columns):
            x = j - (columns - 1) / 2
            row, column = cos * y - sin * x + height / 2, side * (sin * y + cos * x) + width / 2
            inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
            place = np.int32(row) * width + np.int32(column) if inside else 0
            result[i, j] = pixels[np.uintp(place)] * np.float32(inside)
    return result
