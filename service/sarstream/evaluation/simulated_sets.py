"""Simulated radar data that is unlike MSTAR: ground cover, aircraft, and near duplicates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sarstream.evaluation.simulator import RESOLUTION
from sarstream.formats import Array

Chips = tuple[list[Array], list[str]]


class Cover(NamedTuple):
    """A kind of ground. Its brightness varies in patches, in rows and at single points."""

    level: float
    patches: float  # How strongly it varies, in the logarithm of the amplitude.
    patch_size: float  # In pixels.
    rows: float = 0  # How strongly it varies from one row of crops or buildings to the next.
    points: float = 0  # The share of the pixels that hold a strong reflector.


COVERS = {
    "water": Cover(0.3, 0.03, 8),
    "meadow": Cover(1.0, 0.08, 6),
    "forest": Cover(1.1, 0.22, 1.2),
    "hills": Cover(1.1, 0.25, 5),
    "orchard": Cover(1.0, 0.1, 3, rows=0.25),
    "suburb": Cover(1.2, 0.25, 2, rows=0.1, points=0.004),
    "city": Cover(1.6, 0.35, 2, rows=0.3, points=0.012),
}


class Aircraft(NamedTuple):
    """Lengths are in pixels, and `engines` lists their places as shares of half the span."""

    length: float
    span: float
    sweep: float  # How far back a wing goes for each pixel outwards.
    engines: tuple[float, ...]


AIRCRAFT = {
    "regional": Aircraft(40, 34, 0.45, (0.15,)),
    "turboprop": Aircraft(38, 40, 0.05, (0.3,)),
    "narrow-body": Aircraft(46, 42, 0.5, (0.35,)),
    "stretched": Aircraft(54, 42, 0.5, (0.35,)),
    "wide-body": Aircraft(72, 70, 0.6, (0.3,)),
    "four-engine": Aircraft(76, 72, 0.7, (0.35, 0.65)),
}


def ground_cover(per_class: int, seed: int = 0, size: int = 64, looks: int = 1) -> Chips:
    """Return calibrated amplitude chips of each kind of ground, in a random order."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(COVERS), per_class)).tolist()
    return [_ground(COVERS[label], size, looks, rng) for label in labels], labels


def aircraft(per_class: int, seed: int = 0) -> Chips:
    """Return 8-bit chips of parked aircraft at any heading, each cut close around its aircraft."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(AIRCRAFT), per_class)).tolist()
    return [_aircraft(AIRCRAFT[label], rng) for label in labels], labels


def near_duplicate(image: Array, rng: np.random.Generator) -> Array:
    """Return the chip shifted by up to 3 pixels, cropped by as many, or stretched in tone."""
    match rng.integers(3):
        case 0:
            return np.asarray(ndimage.shift(image, rng.integers(-3, 4, 2), order=0, mode="reflect"))
        case 1:
            top, left, bottom, right = rng.integers(0, 4, 4)
            return image[top : image.shape[0] - bottom, left : image.shape[1] - right]
    peak = np.float32(image.max() or 1)
    return np.asarray(peak * (image / peak) ** rng.uniform(0.85, 1.15), np.float32)


def _ground(cover: Cover, size: int, looks: int, rng: np.random.Generator) -> Array:
    level, patches, patch_size, rows, points = cover * rng.lognormal(0, 0.15, len(cover))
    field = ndimage.gaussian_filter(rng.standard_normal((size, size)), patch_size, mode="wrap")
    y, x = np.indices((size, size))
    heading, period = rng.uniform(0, np.pi), rng.uniform(6, 12)
    waves = np.sin((x * np.cos(heading) + y * np.sin(heading)) * 2 * np.pi / period)
    power = np.exp(2 * (patches * field / field.std() + rows * waves))
    power += (rng.random((size, size)) < points) * rng.lognormal(3.5, 1, (size, size))
    intensity = sum(np.abs(_speckle(power, rng)) ** 2 for _ in range(looks)) / looks
    return np.asarray(level * np.sqrt(intensity), np.float32)


def _speckle(power: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.complex128]:
    """Return one look at ground of this mean power, blurred a little as a sensor blurs it."""
    noise = rng.standard_normal((len(power), 2 * power.shape[1])).view(np.complex128)
    return np.asarray(ndimage.gaussian_filter(np.sqrt(power) * noise, 0.5))


def _aircraft(kind: Aircraft, rng: np.random.Generator) -> Array:
    """An aircraft is smooth, so it shows as a few separate points that change with its heading."""
    length, span, sweep, engines = kind
    body = np.linspace(-0.5, 0.5, 12) * length
    wing, tail = np.linspace(-0.5, 0.5, 14) * span, np.linspace(-0.17, 0.17, 4) * span
    motors = np.outer([-0.5, 0.5], engines).ravel() * span
    # Each point is a complex number: forwards along the fuselage, and out along the wings.
    parts = [
        (body + 0j, 4.0),
        (0.1 * length - sweep * abs(wing) + 1j * wing, 2.5),
        (-0.42 * length - sweep * abs(tail) + 1j * tail, 4.0),
        (0.17 * length - sweep * abs(motors) + 1j * motors, 10.0),
    ]
    points = np.concatenate([places for places, _ in parts]) * np.exp(2j * np.pi * rng.random())
    strengths = np.concatenate([np.full(len(places), strength) for places, strength in parts])
    echoes = strengths * rng.lognormal(0, 0.7, len(points)) * rng.uniform(0.8, 1.6)
    rows, columns = (
        np.arange(side.min() - rng.uniform(2, 7), side.max() + rng.uniform(2, 7))[:, None] - side
        for side in (points.imag, points.real)
    )
    down, right = (np.exp(-0.5 * (offsets / RESOLUTION) ** 2) for offsets in (rows, columns))
    field = (down * echoes * np.exp(2j * np.pi * rng.random(len(points)))) @ right.T
    amplitude = np.abs(field + _speckle(np.ones(field.shape), rng))
    return np.asarray(np.minimum(255 * amplitude / np.quantile(amplitude, 0.995), 255), np.uint8)
