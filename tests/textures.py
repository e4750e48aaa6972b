"""Simulated optical and thermal images, in four classes that differ in texture."""

import numpy as np
from scipy.ndimage import gaussian_filter

GRAINS = {"gravel": (0.7, 0.7), "cloud": (3, 3), "furrows": (0.7, 6), "reeds": (6, 0.7)}


def textures(per_class, shape=(32, 40), seed=0, classes=tuple(GRAINS)):
    """Return float32 images from 0 to 1, and their labels. The classes take turns."""
    rng = np.random.default_rng(seed)
    labels = list(classes) * per_class
    images = []
    for label in labels:
        field = gaussian_filter(rng.normal(size=shape), np.multiply(GRAINS[label], shape[0] / 32))
        images.append(((field - field.min()) / np.ptp(field)).astype(np.float32))
    return images, labels
