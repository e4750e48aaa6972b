"""Find the object in a SAR chip, and cut out a window around it in units of the clutter.

Every level is a ratio to the clutter's, so nothing here depends on the chip's gain.
"""

import math

import numpy as np

from sarstream.features.sar_sampling import Plane, kth_largest, resample
from sarstream.jit import inlined

BLOCK = 4  # The search runs on means of BLOCK × BLOCK pixels, in which speckle is small.
BRIGHT = 1.8  # A block this many times the clutter begins to count as object.
MIN_SIGMA = 16.0  # The smallest σ, in pixels, of the Gaussian window that searches for the object.
OUTLINE = 12  # The side of the outline, in cells of 16 pixels.

Place = tuple[float, float, float]  # An object's row, column and r.m.s. radius, in pixels.


@inlined
def block_means(image: Plane) -> Plane:
    height, width = image.shape[0] // BLOCK, image.shape[1] // BLOCK
    means = np.zeros((max(height, 1), max(width, 1)), np.float32)
    sums = np.empty((height, width * BLOCK), np.float32)
    for i in range(height):
        for j in range(width * BLOCK):
            total = np.float32(0)
            for k in range(BLOCK):
                total += image[i * BLOCK + k, j]
            sums[i, j] = total
    flat, columns = means.ravel(), sums.ravel()
    for n in range(height * width):
        total = np.float32(0)
        for k in range(BLOCK):
            total += columns[n * BLOCK + k]
        flat[n] = total * np.float32(1 / BLOCK**2)
    return means


@inlined
def clutter_level(blocks: Plane) -> float:
    """Return the median of the blocks that hold data."""
    means, filled = blocks.ravel(), 0
    for n in range(len(means)):
        filled += means[n] > np.float32(0)
    if not filled:
        return 1.0
    median: float = kth_largest(blocks, (filled + 1) // 2)
    # If much of the chip is empty and the rest is evenly bright, the ground was masked out.
    masked = filled < 0.75 * blocks.size and kth_largest(blocks, 2) < BRIGHT * median
    return median / 6 if masked else median


@inlined
def brightness(blocks: Plane, least: float) -> Plane:
    """Return how surely each block is object: 0 at `least`, and 1 at half as much again."""
    bright = np.empty(blocks.shape, np.float32)
    means, flat, scale = blocks.ravel(), bright.ravel(), np.float32(2 / max(least, 1e-37))
    for n in range(len(flat)):
        flat[n] = min(max(means[n] * scale - np.float32(2), np.float32(0)), np.float32(1))
    return bright


@inlined
def locate(bright: Plane) -> Place:
    """Return the place of the object nearest the middle.

    This is mean shift with a Gaussian window that widens to fit what it covers. So it reaches the
    ends of a long ship, but leaves out a separate object nearby.
    """
    height, width = bright.shape
    flat, lit, count = bright.ravel(), np.empty(bright.size + 1, np.int32), np.uintp(0)
    for n in range(len(flat)):
        lit[count] = n
        count += np.uintp(flat[n] > np.float32(0))
    rows, columns = np.divmod(lit[:count], np.int32(width))
    row, column, radius = (height - 1) / 2, (width - 1) / 2, 0.0
    for _ in range(8):
        sigma = max(MIN_SIGMA / BLOCK, 1.5 * radius)
        mass, dy, dx, spread = 1e-6, 0.0, 0.0, 0.0
        for k in range(count):
            i, j = rows[k], columns[k]
            squared = (i - row) ** 2 + (j - column) ** 2
            weight = bright[i, j] * math.exp(np.float32(-0.5 / sigma**2 * squared))
            mass += weight
            dy += weight * (i - row)
            dx += weight * (j - column)
            spread += weight * squared
        dy, dx = dy / mass, dx / mass
        row, column = row + dy, column + dx
        radius = math.sqrt(max(spread / mass - dy**2 - dx**2, 0.0))
        if abs(dy) + abs(dx) < 0.2 and 1.5 * radius < sigma + 0.1:
            break
    return (row + 0.5) * BLOCK - 0.5, (column + 0.5) * BLOCK - 0.5, radius * BLOCK


@inlined
def cut(image: Plane, row: float, column: float, size: int, clutter: float) -> Plane:
    """Return size × size pixels, divided by the clutter. Where there is no data, they are 1."""
    window = np.ones((size, size), np.float32)
    top, left = math.floor(row + 1 - size / 2), math.floor(column + 1 - size / 2)
    scale = np.float32(1 / max(clutter, 1e-37))
    for i in range(max(top, 0), min(top + size, image.shape[0])):
        # Zeros that run to a row's end mark no data. Zeros within it are dark pixels.
        start, stop = 0, image.shape[1]
        while start < stop and image[i, start] == 0:
            start += 1
        while start < stop and image[i, stop - 1] == 0:
            stop -= 1
        first = max(left, start)
        for j in range(min(left + size, stop) - first):
            level = image[i, np.uintp(first + j)] * scale
            window[i - top, np.uintp(first - left + j)] = min(level, np.float32(1e6))
    return window


@inlined
def find_target(blocks: Plane, clutter: float) -> Place:
    # Against a strong object, sidelobes and bright patches of ground must not count as part of it.
    least = clutter * max(BRIGHT, (kth_largest(blocks, 6) / clutter) ** 0.45)
    place: Place = locate(brightness(blocks, least))
    return place


@inlined
def cut_out(
    image: Plane, blocks: Plane, clutter: float, place: Place, size: int
) -> tuple[Plane, Plane]:
    """Return a size × size window on the object, and its outline at a scale that never changes.

    An object too long for the window is shrunk to fit. Its own extent decides that, and the chip's
    size never does.
    """
    row, column, radius = place
    # A radius of 15 pixels, or a length of about 55, is the most that fits as it is.
    side = int(size * max((radius - 4) / 11, 1.0))
    window = cut(image, row, column, side, clutter)
    if side > size:
        window = resample(
            window, size, side / size, (side - 1) / 2, (side - 1) / 2, side / size / 2
        )
    i, j = (row + 0.5) / BLOCK - 0.5, (column + 0.5) / BLOCK - 0.5
    return window, resample(brightness(blocks, BRIGHT * clutter), OUTLINE, 4.0, i, j, 2.0)
