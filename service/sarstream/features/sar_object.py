"""The object in a SAR chip, as it lies: its picture, its edges and its outline."""

import numpy as np

from sarstream.features.sar_sampling import (
    Plane,
    above,
    kth_largest,
    length,
    resample_by_two,
    sample_rows,
)
from sarstream.features.sar_target import OUTLINE, block_means, clutter_level, cut_out, find_target
from sarstream.jit import compiled, inlined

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


MASK = _centre_weights(GRID, 2)
CELL_MASKS = np.tile(_centre_weights(CELLS, 4.8).ravel(), DIRECTIONS)
BODY = np.arange(-27, 28, 2, dtype=np.float32)  # Where the body is sought, from the middle.
BODY_Y, BODY_X = np.repeat(BODY, len(BODY)), np.tile(BODY, len(BODY))


@compiled
def describe_object(
    planes: Plane, count: int, contrast: float, edges: float, outline: float
) -> Plane:
    """Join the vectors of the last `count` planes (P, H, W). The first locates the object."""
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
        picture = resample_by_two(window, GRID, row - 6, column, 1.2)
        put_picture(picture, contrast, vector[: GRID**2])
        put_edges(picture, edges, vector[GRID**2 : -(OUTLINE**2)])
        cells = coarse.ravel()
        for i in range(OUTLINE**2):
            vector[LENGTH - OUTLINE**2 + i] = np.float32(outline) * cells[i]
    return vectors[-count:].ravel()


@inlined
def compress(window: Plane) -> np.float32:
    """Clip the highlights and take a fourth root, in place. Return the level of the clip.

    Clutter comes out at 0, and shadow below it.
    """
    pixels, area = window.ravel(), 0
    for i in range(len(pixels)):
        area += pixels[i] > np.float32(STRONG)
    # Clip fewer pixels of a small object, which would otherwise be clipped whole.
    strong = above(window[12:-12], STRONG)
    top = np.float32(max(kth_largest(strong, min(HIGHLIGHTS, 1 + area // 3)), STRONG))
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
    smooth = resample_by_two(tones, len(BODY), middle, middle, 1.5).ravel()
    mass, dy, dx, scale = np.float32(1e-3), np.float32(0), np.float32(0), np.float32(1 / peak)
    for n in range(len(smooth)):
        weight = min(max(smooth[n] * scale - np.float32(0.24), np.float32(0)), np.float32(0.2))
        mass, dy, dx = mass + weight, dy + weight * BODY_Y[n], dx + weight * BODY_X[n]
    return middle + float(dy / mass), middle + float(dx / mass)


@inlined
def put_picture(picture: Plane, contrast: float, out: Plane) -> None:
    """Write the picture, faded towards its rim and partly scaled to unit length."""
    tones, weights = picture.ravel(), MASK.ravel()
    for i in range(len(out)):
        out[i] = tones[i] * weights[i] * np.float32(1 / TYPICAL_LENGTH)
    scale = np.float32((length(out) + 0.02) ** (contrast - 1))
    for i in range(len(out)):
        out[i] = max(out[i] * scale + np.float32(GROUND) * weights[i], np.float32(0))


@inlined
def put_edges(picture: Plane, weight: float, out: Plane) -> None:
    """Write the strength of edges in each direction and cell. A small shift barely changes it."""
    inner = GRID - 2
    edges = np.zeros((inner, GRID * DIRECTIONS), np.float32)
    tones, flat = picture.ravel(), edges.ravel()
    half, cos_45 = np.float32(0.5**0.5), np.float32(0.7)
    for n in range(inner * GRID - 2):  # One long loop. It spoils two columns, which are cut off.
        dy, dx = tones[n + 2 * GRID + 1] - tones[n + 1], tones[n + GRID + 2] - tones[n + GRID]
        # A gradient counts towards the directions within 45° of its own.
        least = cos_45 * np.sqrt(dy * dy + dx * dx)
        flat[DIRECTIONS * n] = max(abs(dy), least) - least
        flat[DIRECTIONS * n + 1] = max(abs(dy + dx) * half, least) - least
        flat[DIRECTIONS * n + 2] = max(abs(dx), least) - least
        flat[DIRECTIONS * n + 3] = max(abs(dy - dx) * half, least) - least
    columns = sample_rows(edges, CELLS, 2.4, (inner - 1) / 2, 1.3).reshape(GRID, -1)[:inner]
    cells = sample_rows(columns, CELLS, 2.4, (inner - 1) / 2, 1.3).ravel()
    for i in range(len(out)):
        out[i] = cells[i] * CELL_MASKS[i]
    scale = np.float32(weight / (length(out) + 1e-3))
    for i in range(len(out)):
        out[i] *= scale
