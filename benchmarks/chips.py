"""MSTAR's chips for the benchmarks, and as many more as they need."""

from functools import cache

import numpy as np
from PIL import Image

from benchmarks.harness import DATA
from sarstream.datasets import mstar
from sarstream.formats import decode

SIDE = 104  # The sides that a turned chip keeps, so that no empty corner shows.
LONGEST_TURN = 10
LOOKS = 16  # The fresh speckle varies each pixel's intensity by 1/√LOOKS.


@cache
def load(split="train"):
    """Return the images and labels of one MSTAR split, shuffled."""
    found = mstar.select(DATA / "mstar" / "JPEG", split)
    found = [found[i] for i in np.random.default_rng(0).permutation(len(found))]
    return [decode(path.read_bytes()).pixels for path, _ in found], [label for _, label in found]


def grown(count, seed=0):
    """Yield `count` pairs of a uint8 image and its label.

    The training chips come first. They then come round again and again, each time turned by up to
    10 degrees and under fresh speckle.
    """
    images, labels = load()
    rng = np.random.default_rng(seed)
    speckle = np.sqrt(rng.gamma(LOOKS, 1 / LOOKS, 2**21)).astype(np.float32)
    for index in range(count):
        image, label = images[index % len(images)], labels[index % len(images)]
        if index >= len(images):
            turned = _turned(image, np.radians(rng.uniform(-LONGEST_TURN, LONGEST_TURN)))
            start = rng.integers(len(speckle) - turned.size)
            noisy = turned * speckle[start : start + turned.size].reshape(turned.shape)
            image = np.minimum(noisy + 0.5, 255).astype(np.uint8)
        yield image, label


def _turned(image, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    row, column = np.array(image.shape) / 2 - SIDE / 2 * np.array([cos - sin, cos + sin])
    mapping = (cos, sin, column, -sin, cos, row)
    return np.asarray(Image.fromarray(image).transform((SIDE, SIDE), Image.AFFINE, mapping))
