"""A SAR chip as a vector: the target's picture, its edges and its outline."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sarstream.features.base import Images, Stateless, Vectors
from sarstream.features.sar_sampling import Plane, kernel, kth_largest, length, part, resample, warp
from sarstream.features.sar_target import OUTLINE, find_target

WINDOW = 80  # Pixels a side, cut around the target.
GRID = 32  # Samples a side in its picture, two pixels apart.
CELLS = 12  # Cells a side in which edges are pooled.
DIRECTIONS = 4
LENGTH = GRID**2 + DIRECTIONS * CELLS**2 + OUTLINE**2
HIGHLIGHTS = 110  # The brightest pixels, which are clipped: renderings differ most in them.
STRONG = 3.0  # Times the clutter: speckle seldom reaches it.
TYPICAL = 7.0  # The length of a vehicle's picture before it is scaled.
GROUND = 0.07  # The clutter's level in the picture, which leaves room for shadows above zero.


def _fovea(count: int, step: float) -> Plane:
    """Return weights that fall from the middle as a Gaussian of 40 pixels."""
    weights = np.exp(-0.5 * ((np.arange(count) - (count - 1) / 2) * step / 40) ** 2)
    return np.outer(weights, weights).astype(np.float32)


MASK, CELL_MASK = _fovea(GRID, 2), _fovea(CELLS, 4.8)

Weight = Annotated[float, Field(ge=0, le=10)]
View = tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=0.5, le=2)], bool]
# A steeper look shortens the ground in range, and a mirror shows a symmetric object's other side.
VIEWS: tuple[View, ...] = (
    (0.0, 0.9, False),
    (0.0, 1.0, True),
    *((turn, 1.0, mirror) for turn in (8.0, -8.0, 16.0, -16.0) for mirror in (False, True)),
)


class SarFeatures(Stateless):
    """Describe amplitude chips of any size and gain by `LENGTH` nonnegative numbers.

    Parameters
    ----------
    contrast : how much the target's strength over the clutter counts, from 0 (not at all) to 1.
    edges : the weight of the pooled gradients, beside a picture of length about 1.
    outline : the weight of the coarse map of bright ground, which holds the object's true size.
    views : the training copies, the most useful first. Each is a turn in degrees, a stretch in
        range (down the rows), and whether it is mirrored across range.
    """

    def __init__(
        self,
        contrast: Annotated[float, Field(ge=0, le=1)] = 0.2,
        edges: Weight = 1.4,
        outline: Weight = 0.5,
        views: Annotated[tuple[View, ...], Field(max_length=64)] = VIEWS,
    ) -> None:
        self.contrast = contrast
        self.edges = edges
        self.outline = outline
        self.views = views

    def transform(self, images: Images) -> Vectors:
        vectors = np.empty((len(images), LENGTH), np.float32)
        weights = float(self.contrast), float(self.edges), float(self.outline)
        for i, image in enumerate(images):
            describe(_plane(image), *weights, vectors[i])
        return vectors

    def copies(self, image: NDArray[Any], count: int | None = None) -> Vectors:
        """Return the vectors of the first `count` views, or of all."""
        plane, views = _plane(image), self.views[:count]
        return self.transform([warp(plane, float(t), float(s), bool(m)) for t, s, m in views])

    def picture(self, vector: Vectors) -> Vectors:
        return np.asarray(vector[: GRID**2].reshape(GRID, GRID) / MASK)


def _plane(image: NDArray[Any]) -> Plane:
    """Copy to the one kind of array for which the kernels are compiled."""
    plane = np.array(image, np.float32, order="C")
    if plane.ndim != 2:
        raise ValueError(f"A chip has the shape {plane.shape}. Give a list of 2-D amplitudes.")
    return plane


@kernel
def describe(image: Plane, contrast: float, edges: float, outline: float, vector: Plane) -> None:
    """Fill `vector` with the picture, the edges and the outline, one after another."""
    window, coarse = find_target(image, WINDOW)
    row, column = centroid(window, compress(window))
    # The grid leans towards the top, where the shadow begins.
    picture = resample(window, GRID, 2.0, row - 6, column, 1.2)
    put_picture(picture, contrast, vector[: GRID**2])
    put_edges(picture, edges, vector[GRID**2 : -(OUTLINE**2)])
    for i, value in enumerate(coarse.ravel()):
        vector[LENGTH - OUTLINE**2 + i] = outline * value


@part
def compress(window: Plane) -> float:
    """Clip the highlights and take a fourth root, in place. Return the highest tone.

    Clutter comes out at 0, and shadow below it.
    """
    pixels, area = window.ravel(), 0
    for level in pixels:
        area += int(level > STRONG)
    # A small object would be all highlights.
    top = np.float32(max(kth_largest(window[12:-12], min(HIGHLIGHTS, 1 + area // 3)), STRONG))
    for i in range(len(pixels)):
        pixels[i] = _tone(min(pixels[i], top))
    return float(_tone(top))


@part
def _tone(level: np.float32) -> np.float32:
    root = np.sqrt(np.sqrt(level + np.float32(0.5)))
    return np.float32((root - np.float32(1.5**0.25)) * np.float32(2.5))


@part
def centroid(tones: Plane, peak: float) -> tuple[float, float]:
    """Return the centre of the target's body, in which a glint weighs no more than the rest."""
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


@part
def put_picture(picture: Plane, contrast: float, out: Plane) -> None:
    """Write the picture, faded towards its rim and partly scaled to unit length."""
    tones, weights = picture.ravel(), MASK.ravel()
    for i in range(len(out)):
        out[i] = tones[i] * weights[i] / TYPICAL
    scale = (length(out) + 0.02) ** (contrast - 1)
    for i in range(len(out)):
        out[i] = max(out[i] * scale + GROUND * weights[i], 0.0)


@part
def put_edges(picture: Plane, weight: float, out: Plane) -> None:
    """Write the strength of edges in each direction and cell, which outlasts small movements."""
    inner = GRID - 2
    edges = np.empty((DIRECTIONS, inner, inner), np.float32)
    half, bar = np.float32(0.5**0.5), np.float32(0.7)
    for i in range(inner):
        for j in range(inner):
            dy = picture[i + 2, j + 1] - picture[i, j + 1]
            dx = picture[i + 1, j + 2] - picture[i + 1, j]
            # A gradient counts towards the directions within 45° of its own.
            least = bar * np.sqrt(dy * dy + dx * dx)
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
