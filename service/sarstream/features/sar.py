"""A SAR chip as a vector: a smoothed window around the target, with its range compressed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sarstream.features.base import Images, Stateless, Vectors
from sarstream.features.crop import centre_crop


class SarFeatures(Stateless):
    """Centre on the target, compress, smooth, subsample by two and scale to unit length."""

    def __init__(self, power: float = 0.3, turns: tuple[float, ...] = (-5.0, 5.0)) -> None:
        self.power = power
        self.turns = turns

    def transform(self, images: Images) -> Vectors:
        vectors = np.empty((len(images), 28 * 28), np.float32)
        for vector, image in zip(vectors, images, strict=True):
            vector[:] = self._describe(image)
        return vectors

    def copies(self, image: NDArray[Any]) -> Vectors:
        middle = centre_crop(image, 96).astype(np.float32)
        return self.transform(
            [ndimage.rotate(middle, a, reshape=False, order=1) for a in self.turns]
        )

    def picture(self, vector: Vectors) -> Vectors:
        return vector.reshape(28, 28)

    def _describe(self, image: NDArray[Any]) -> Any:
        smooth = ndimage.gaussian_filter(centre_crop(image, 88).astype(float) ** self.power, 1)
        if not smooth.any():
            return 0
        bright = np.maximum(smooth - 0.999 * np.quantile(smooth, 0.95), 0)
        row, column = np.clip(np.round(ndimage.center_of_mass(bright)).astype(int) - 28, 0, 32)
        window = smooth[row : row + 56 : 2, column : column + 56 : 2].ravel()
        return window / (np.linalg.norm(window) or 1.0)
