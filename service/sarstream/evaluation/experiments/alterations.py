"""Changes to MSTAR's chips, most of which remove one cue that a model might rely on."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sarstream.evaluation.simulated_sets import near_duplicate
from sarstream.features.crop import centre_crop
from sarstream.formats import Array

Alteration = Callable[[list[Array], list[str], np.random.Generator], list[Array]]

LONGEST_SHIFT = 8
SLICY_SIDE = 54
TARGET_SIDE = 72  # A target and its shadow lie within this many columns, in the chip's middle.


def unchanged(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    return images


def shifted(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    shifts = rng.integers(-LONGEST_SHIFT, LONGEST_SHIFT + 1, (len(images), 2))
    return [np.roll(image, shift, (0, 1)) for image, shift in zip(images, shifts, strict=True)]


def cropped(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    """Cut every chip to the size of SLICY's, so that size cannot identify SLICY."""
    return [centre_crop(image, SLICY_SIDE) for image in images]


def speckle(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    return [rng.rayleigh(size=image.shape).astype(np.float32) for image in images]


def blank(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    return [np.full(image.shape, rng.choice([0, 1, 128, 255]), np.uint8) for image in images]


def clutter_alone(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    return [_clutter(image, image.shape) for image in images]


def other_clutter(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    """Keep each target and its shadow, in another class's clutter made as bright as the old."""
    pairs = zip(images, _other_clutter(images, labels, rng), strict=True)
    return [
        np.where(
            _object(image), image, clutter * _clutter(image, image.shape).mean() / clutter.mean()
        )
        for image, clutter in pairs
    ]


def darker_ground(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    return [_scale_ground(image, 0.5) for image in images]


def brighter_ground(
    images: list[Array], labels: list[str], rng: np.random.Generator
) -> list[Array]:
    return [_scale_ground(image, 2) for image in images]


def noisy(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    """Add complex white noise with three times the ground's power, which doubles its amplitude."""
    altered = []
    for image in images:
        power = np.square(_clutter(image, image.shape)).mean()
        real, imaginary = rng.normal(0, np.sqrt(1.5 * power), (2, *image.shape))
        altered.append(np.hypot(image + real, imaginary).astype(np.float32))
    return altered


def five_times(images: list[Array], labels: list[str], rng: np.random.Generator) -> list[Array]:
    """Follow the chips with four rounds of near duplicates of them."""
    return images + [near_duplicate(image, rng) for _ in range(4) for image in images]


def _scale_ground(image: Array, factor: float) -> Array:
    """Scale all but the target, which stays as it is under a soft mask."""
    target, _ = _target_and_shadow(image)
    kept = ndimage.gaussian_filter(ndimage.maximum_filter(target, 3).astype(np.float32), 1.5)
    return np.asarray(image * (kept + (1 - kept) * factor), np.float32)


def _other_clutter(
    images: list[Array], labels: list[str], rng: np.random.Generator
) -> Iterator[Array]:
    others = {label: np.flatnonzero(np.array(labels) != label) for label in set(labels)}
    for image, label in zip(images, labels, strict=True):
        yield _clutter(images[rng.choice(others[label])], image.shape)


def _clutter(image: Array, shape: tuple[int, ...]) -> Array:
    """Return the strips on both sides of the target, mirrored until they fill `shape`."""
    width = (image.shape[1] - TARGET_SIDE) // 2
    strips = np.hstack([image[:, :width], image[:, -width:]]).astype(np.float32)
    room = [(0, max(wanted - had, 0)) for wanted, had in zip(shape, strips.shape, strict=True)]
    return np.pad(strips, room, mode="symmetric")[: shape[0], : shape[1]]


def _object(image: Array) -> NDArray[np.bool_]:
    return np.asarray(ndimage.maximum_filter(np.logical_or(*_target_and_shadow(image)), 5))


def _target_and_shadow(image: Array) -> list[NDArray[np.bool_]]:
    """Mark the largest bright and dark patches near the middle."""
    smooth = ndimage.gaussian_filter(image, 2, output=np.float32)
    level = np.median(smooth[::2, ::2])
    rows, columns = (np.abs(np.arange(side) - side / 2) for side in image.shape)
    middle = (rows[:, None] < TARGET_SIDE / 3) & (columns < TARGET_SIDE / 3)
    masks = []
    for marked in (smooth > 1.6 * level, smooth < 0.65 * level):
        patches, _ = ndimage.label(marked & (columns < TARGET_SIDE / 2))
        sizes = np.bincount(patches[middle], minlength=2)
        masks.append(patches == 1 + sizes[1:].argmax())
    return masks
