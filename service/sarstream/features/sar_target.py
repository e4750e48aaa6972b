"""Find the object in a SAR chip, and cut out a window around it in units of the clutter.

Every level is a ratio to the clutter's, so nothing here depends on the chip's gain.
"""

import math

import numpy as np

from sarstream.features.sar_sampling import Plane, inlined, kth_largest, resample

BLOCK = 4  # The search runs on means of BLOCK × BLOCK pixels, in which speckle is small.
BRIGHT = 1.8  # A block this many times the clutter begins to count as object.
MIN_SIGMA = 16.0  # The smallest σ, in pixels, of the Gaussian window that searches for the object.
OUTLINE = 12  # The side of the outline, in cells of 16 pixels.

Place = tuple[float, float, float]  # An object's row, column and r.m.s. radius, in pixels.


@inlined
def block_means(image: Plane) -> Plane:
    height, width = image.shape[0] // BLOCK, image.shape[1] // BLOCK
    means = np.zeros((max(height, 1), max(width, 1)), np.float32)
    for i in range(height * BLOCK):
        for j in range(width):
            for k in range(BLOCK):
                means[i // BLOCK, j] += image[i, j * BLOCK + k] * np.float32(1 / BLOCK**2)
    return means


@inlined
def clutter_level(blocks: Plane) -> float:
    """Return the median of the blocks that hold data."""
    filled = 0
    for mean in blocks.ravel():
        filled += int(mean > 0)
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
    for i in range(blocks.shape[0]):
        for j in range(blocks.shape[1]):
            bright[i, j] = min(max(blocks[i, j] / least - 1, 0.0), 0.5) * 2
    return bright


@inlined
def locate(bright: Plane) -> Place:
    """Return the place of the object nearest the middle.

    This is mean shift with a Gaussian window that widens to fit what it covers. So it reaches the
    ends of a long ship, but leaves out a separate object nearby.
    """
    height, width = bright.shape
    lit = [(i, j) for i in range(height) for j in range(width) if bright[i, j] > 0]
    row, column, radius = (height - 1) / 2, (width - 1) / 2, 0.0
    for _ in range(8):
        sigma = max(MIN_SIGMA / BLOCK, 1.5 * radius)
        mass, dy, dx, spread = 1e-6, 0.0, 0.0, 0.0
        for i, j in lit:
            squared = (i - row) ** 2 + (j - column) ** 2
            weight = bright[i, j] * math.exp(-0.5 * squared / sigma**2)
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
    level = np.float32(max(clutter, 1e-37))
    for i in range(max(top, 0), min(top + size, image.shape[0])):
        start, stop = _data_span(image[i])
        first, end = max(left, start), min(left + size, stop)
        if first < end:
            source, target = image[i, first:end], window[i - top, first - left :]
            for j in range(len(source)):
                target[j] = min(source[j] / level, np.float32(1e6))
    return window


@inlined
def _data_span(line: Plane) -> tuple[int, int]:
    """Zeros that run to a row's end mark no data. Zeros within it are dark pixels."""
    start, stop = 0, len(line)
    while start < stop and line[start] == 0:
        start += 1
    while start < stop and line[stop - 1] == 0:
        stop -= 1
    return start, stop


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
