"""Simulated radar chips: point scatterers on a box, its shadow, and speckle over all of it.

The radar looks from the bottom of the chip, so shadows fall towards the top, as they do in MSTAR.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NAMES = (
    "tank",
    "truck",
    "carrier",
    "bulldozer",
    "launcher",
    "jeep",
    "tanker",
    "howitzer",
    "crane",
    "bus",
)
SCATTERERS = 22
RESOLUTION = 1.1  # The width of a point's response, in pixels.


@dataclass(frozen=True, slots=True)
class Shape:
    """An object in its own frame, in pixels: a box, and the scatterers on it."""

    length: float
    width: float
    height: float
    points: NDArray[np.float64]  # (SCATTERERS, 2): along the object and across it.
    strengths: NDArray[np.float64]
    facings: NDArray[np.float64]  # The pose at which each is brightest.


def class_name(index: int) -> str:
    lap, place = divmod(index, len(NAMES))
    return f"{NAMES[place]}-{lap + 1}" if lap else NAMES[place]


def class_shape(index: int, length: float = 32) -> Shape:
    """Return the shape of class `index`, within a fifth of `length` pixels long."""
    rng = np.random.default_rng([7, index])
    length *= 0.8 + 0.4 * (index * 0.618 % 1)
    width = length * rng.uniform(0.3, 0.55)
    return Shape(
        length=length,
        width=width,
        height=width * rng.uniform(0.6, 1.5),
        points=rng.uniform(-0.5, 0.5, (SCATTERERS, 2)) * (length, width),
        strengths=5 * rng.lognormal(0, 0.7, SCATTERERS),
        facings=rng.uniform(0, 2 * np.pi, SCATTERERS),
    )


def render(shape: Shape, pose: float, size: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """Return the amplitude chip of `shape` turned by `pose` radians, a little off centre."""
    rows, columns = np.arange(size) - (size - 1) / 2 - rng.uniform(-2, 2, (2, 1))
    cos, sin = np.cos(pose), np.sin(pose)

    def footprint(lift: float) -> NDArray[np.bool_]:
        y = rows[:, None] + lift
        along, across = np.abs(columns * cos + y * sin), np.abs(y * cos - columns * sin)
        return np.asarray((along < shape.length / 2) & (across < shape.width / 2))

    level = np.ones((size, size))
    level[footprint(shape.height / 2) | footprint(shape.height)] = 0.25
    level[footprint(0)] = 2.5
    field = level * rng.standard_normal((size, 2 * size)).view(np.complex128) / np.sqrt(2)

    along, across = shape.points.T
    down = np.exp(-0.5 * ((rows[:, None] - along * sin - across * cos) / RESOLUTION) ** 2)
    right = np.exp(-0.5 * ((columns[:, None] - along * cos + across * sin) / RESOLUTION) ** 2)
    echoes = shape.strengths * (1 + 0.6 * np.cos(pose - shape.facings))
    field += (down * echoes * np.exp(2j * np.pi * rng.random(SCATTERERS))) @ right.T
    return np.asarray(np.abs(field), np.float32)


def simulate(
    per_class: int, *, classes: int = 5, seed: int = 0, size: int = 96, length: float = 32
) -> tuple[list[NDArray[np.float32]], list[str]]:
    """Return simulated radar chips of vehicles at random headings, with their labels.

    A class's shape and name do not depend on the seed, so another seed gives a test set.

    Parameters
    ----------
    per_class : int
        The number of chips in each class.
    classes : int, default=5
        The number of classes.
    seed : int, default=0
        The seed of the headings, the speckle and the order.
    size : int, default=96
        The side of a chip, in pixels.
    length : float, default=32
        The objects' typical length in pixels. At `0.8 * size`, they fill the chip.

    Returns
    -------
    chips : list of ndarray of shape (size, size)
        Amplitudes as float32, in a random order.
    labels : list of str
        The class of each chip.

    Examples
    --------
    >>> from sarstream import simulate
    >>> chips, labels = simulate(10, classes=2)
    >>> len(chips), chips[0].shape, sorted(set(labels))
    (20, (96, 96), ['tank', 'truck'])
    """
    rng = np.random.default_rng(seed)
    shapes = [class_shape(index, length) for index in range(classes)]
    order = rng.permutation(np.repeat(np.arange(classes), per_class))
    chips = [render(shapes[index], rng.uniform(0, 2 * np.pi), size, rng) for index in order]
    return chips, [class_name(index) for index in order]
