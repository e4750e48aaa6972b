"""The object in a SAR chip, as it lies: its picture, its edges and its outline."""

import numpy as np

from sarstream.features.sar_sampling import Plane, compiled, inlined, kth_largest, length, resample
from sarstream.features.sar_target import OUTLINE, block_means, clutter_level, cut_out, find_target

WINDOW = 80  # The side, in pixels, of the window that is cut around the target.
GRID = 32  # The side of the target's picture, whose samples are two pixels apart.
CELLS = 12  # The side of the grid of cells in which edges are pooled.
DIRECTIONS = 4
LENGTH = GRID**2 + DIRECTIONS * CELLS**2 + OUTLINE**2
HIGHLIGHTS = 110  # This many of the brightest pixels are clipped, since they vary the most.
STRONG = 3.0  # A pixel this many times as bright as the clutter is seldom speckle.
TYPICAL_LENGTH = 7.0  # The Euclidean length of a vehicle's picture before it is scaled.
GROUND = 0.07  # The clutter's level in the picture. It keeps the darker shadows above zero.


def _centre_weights(count: int, step: float) -> Plane:
    """Return weights that fall from the middle as a Gaussian with a σ of 40 pixels."""
    weights = np.exp(-0.5 * ((np.arange(count) - (count - 1) / 2) * step / 40) ** 2)
    return np.outer(weights, weights).astype(np.float32)


MASK, CELL_MASK = _centre_weights(GRID, 2), _centre_weights(CELLS, 4.8)


@compiled
def describe_object(planes: Plane, contrast: float, edges: float, outline: float) -> Plane:
    """Return (P, LENGTH) for planes (P, H, W). The first plane locates the object for all."""
    vectors = np.empty((len(planes), LENGTH), np.float32)
    place, row, column = (0.0, 0.0, 0.0), 0.0, 0.0
    for k in range(len(planes)):
        blocks, vector = block_means(planes[k]), vectors[k]
        clutter = clutter_level(blocks)
        if k == 0:
            place = find_target(blocks, clutter)
        window, coarse = cut_out(planes[k], blocks, clutter, place, WINDOW)
        top = compress(window)
        if k == 0:
            row, column = centroid(window, float(_tone(top)))
        # The grid is moved 6 pixels up, to include the start of the shadow.
        picture = resample(window, GRID, 2.0, row - 6, column, 1.2)
        put_picture(picture, contrast, vector[: GRID**2])
        put_edges(picture, edges, vector[GRID**2 : -(OUTLINE**2)])
        for i, value in enumerate(coarse.ravel()):
            vector[LENGTH - OUTLINE**2 + i] = outline * value
    return vectors


@inlined
def compress(window: Plane) -> np.float32:
    """Clip the highlights and take a fourth root, in place. Return the level of the clip.

    Clutter comes out at 0, and shadow below it.
    """
    pixels, area = window.ravel(), 0
    for level in pixels:
        area += int(level > STRONG)
    # Clip fewer pixels of a small object, which would otherwise be clipped whole.
    top = np.float32(max(kth_largest(window[12:-12], min(HIGHLIGHTS, 1 + area // 3)), STRONG))
    for i in range(len(pixels)):
        pixels[i] = _tone(min(pixels[i], top))
    return top


@inlined
def _tone(level: np.float32) -> np.float32:
    root = np.sqrt(np.sqrt(level + np.float32(0.5)))
    return np.float32((root - np.float32(1.5**0.25)) * np.float32(2.5))


@inlined
def centroid(tones: Plane, peak: float) -> tuple[float, float]:
    """Return the centre of the target's body. A very bright point gets no extra weight."""
    middle = (WINDOW - 1) / 2
    smooth = resample(tones, 28, 2.0, middle, middle, 1.5)
    mass, dy, dx = 1e-3, 0.0, 0.0
    for i in range(28):
        for j in range(28):
            weight = min(max(smooth[i, j] / peak - 0.24, 0.0), 0.2)
            mass += weight
            dy += weight * (2 * i - 27)
            dx += weight * (2 * j - 27)
    return middle + dy / mass, middle + dx / mass


@inlined
def put_picture(picture: Plane, contrast: float, out: Plane) -> None:
    """Write the picture, faded towards its rim and partly scaled to unit length."""
    tones, weights = picture.ravel(), MASK.ravel()
    for i in range(len(out)):
        out[i] = tones[i] * weights[i] / TYPICAL_LENGTH
    scale = (length(out) + 0.02) ** (contrast - 1)
    for i in range(len(out)):
        out[i] = max(out[i] * scale + GROUND * weights[i], 0.0)


@inlined
def put_edges(picture: Plane, weight: float, out: Plane) -> None:
    """Write the strength of edges in each direction and cell. A small shift barely changes it."""
    inner = GRID - 2
    edges = np.empty((DIRECTIONS, inner, inner), np.float32)
    half, cos_45 = np.float32(0.5**0.5), np.float32(0.7)
    for i in range(inner):
        for j in range(inner):
            dy = picture[i + 2, j + 1] - picture[i, j + 1]
            dx = picture[i + 1, j + 2] - picture[i + 1, j]
            # A gradient counts towards the directions within 45° of its own.
            least = cos_45 * np.sqrt(dy * dy + dx * dx)
            edges[0, i, j] = max(abs(dy), least) - least
            edges[1, i, j] = max(abs(dy + dx) * half, least) - least
            edges[2, i, j] = max(abs(dx), least) - least
            edges[3, i, j] = max(abs(dy - dx) * half, least) - least
    for k in range(DIRECTIONS):
        cells = resample(edges[k], CELLS, 2.4, (inner - 1) / 2, (inner - 1) / 2, 1.3).ravel()
        for i, fade in enumerate(CELL_MASK.ravel()):
            out[k * CELLS**2 + i] = cells[i] * fade
    scale = weight / (length(out) + 1e-3)
    for i in range(len(out)):
        out[i] *= scale
