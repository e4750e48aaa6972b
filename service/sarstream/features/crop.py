"""The features of Dang et al. (2018): the pixels at the centre of the chip."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.features.base import Images, StatelessTransformer, Vectors


def centre_crop(image: NDArray[Any], size: int) -> NDArray[Any]:
    """Return the middle size × size pixels, with zeros around a smaller image."""
    window = np.zeros((size, size), image.dtype)
    height, width = min(size, image.shape[0]), min(size, image.shape[1])
    top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
    row, column = (size - height) // 2, (size - width) // 2
    window[row : row + height, column : column + width] = image[
        top : top + height, left : left + width
    ]
    return window


class CentreCrop(StatelessTransformer):
    """Describes a chip by its middle pixels, scaled to unit length so that gain does not matter.

    Parameters
    ----------
    size : int, default=64
        The side of the crop, in pixels. A smaller chip is padded with zeros.

    Examples
    --------
    >>> from sarstream import simulate
    >>> from sarstream.features import CentreCrop
    >>> images, _ = simulate(1, classes=3)
    >>> CentreCrop(32).transform(images).shape
    (3, 1024)
    """

    def __init__(self, size: int = 64) -> None:
        self.size = size

    def transform(self, images: Images) -> Vectors:
        """Map n arrays (H, W) of any sizes to vectors (n, size²). A black chip gives zeros."""
        vectors = np.empty((len(images), self.size**2), np.float32)
        for vector, image in zip(vectors, images, strict=True):
            pixels = centre_crop(image, self.size).ravel().astype(np.float64)
            vector[:] = pixels / (np.linalg.norm(pixels) or 1.0)
        return vectors

    def picture(self, vector: Vectors) -> Vectors:
        return vector.reshape(self.size, self.size)
