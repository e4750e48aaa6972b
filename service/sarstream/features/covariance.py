"""Region covariance descriptors, mapped by the matrix logarithm to where distance is Euclidean."""

from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import Field

from sarstream.errors import BadInput
from sarstream.features.base import Images, StatelessTransformer, Vectors
from sarstream.features.covariance_sets import PIXEL_FEATURES, Block
from sarstream.features.moments import matrix_logarithm, moments, triangle
from sarstream.features.scale_space import Planes, resize

MIN_SIZE, MAX_SIZE = 16, 512


def log_covariance(block: Block, *, means: bool, floor: float) -> NDArray[np.float64]:
    """Return log(C + floor·I) for the covariance C of the planes in `block`.

    With `means`, C is [[Σ + μμᵀ, μ], [μᵀ, 1]], which stands for the whole Gaussian N(μ, Σ).
    """
    mean, single = moments(np.array(block, np.float32).reshape(len(block), -1))
    C = single.astype(np.float64)
    if means:
        extended = np.append(mean, 1.0)
        C, covariance = np.outer(extended, extended), C
        C[:-1, :-1] += covariance
    return matrix_logarithm(C, floor)


@cache
def _block_sizes(features: str) -> list[int]:
    blocks = PIXEL_FEATURES[features](np.ones((1, MIN_SIZE, MIN_SIZE), np.float32))
    return [len(block) for _, block in blocks]


def _resample(image: NDArray[Any], size: int) -> Planes:
    """Return (1 or 3, H, W) planes of about size² pixels and mean 1, in the image's proportions."""
    pixels = np.atleast_3d(image)
    if pixels.dtype != np.uint8:
        pixels = (pixels / (pixels.max() or 1)).astype(np.float32)
    stretch = np.clip(np.sqrt(image.shape[1] / image.shape[0]), 0.5, 2)
    shape = 2 * round(size / stretch / 2), 2 * round(size * stretch / 2)
    small = resize(np.array(pixels, order="C"), *shape)  # One kind of array, to compile for.
    scaled: Planes = small / (small.mean() or 1)
    return scaled


class CovarianceDescriptor(StatelessTransformer):
    """Describes a grey or colour image by the covariances of its per-pixel features.

    The distance between two vectors is the log-Euclidean distance ‖log C₁ − log C₂‖. An image's
    size, gain and bit depth do not matter.

    Parameters
    ----------
    features : "multiscale", "five" or "gabor", default="multiscale"
        The per-pixel features, which give vectors of 1,140, 21 and 231 numbers (with `means`).
        "five" and "gabor" are from Sun et al. (2018).
    size : int, default=128
        Images are resampled to about `size` × `size` pixels.
    means : bool, default=True
        Whether the features' means are described too.
    floor : float, default=1e-3
        Added to each eigenvalue, so that the covariance of a flat image has a logarithm.

    Examples
    --------
    >>> import numpy as np
    >>> from sarstream.features import CovarianceDescriptor
    >>> rng = np.random.default_rng(0)
    >>> grey, colour = rng.random((40, 32)), rng.random((64, 64, 3))
    >>> CovarianceDescriptor().transform([grey, colour]).shape
    (2, 1140)
    """

    def __init__(
        self,
        features: Literal["multiscale", "five", "gabor"] = "multiscale",
        size: Annotated[int, Field(ge=MIN_SIZE, le=MAX_SIZE)] = 128,
        means: bool = True,
        floor: Annotated[float, Field(ge=1e-12, le=1)] = 1e-3,
    ) -> None:
        self.features = features
        self.size = size
        self.means = means
        self.floor = floor

    def transform(self, images: Images) -> Vectors:
        """Map n images, (H, W) or (H, W, 3), to the upper triangles of their log-covariances."""
        length = sum(side * (side + 1) // 2 for side in self._sides())
        vectors = np.empty((len(images), length), np.float32)
        for vector, image in zip(vectors, images, strict=True):
            vector[:] = self._describe(np.asarray(image))
        return vectors

    def picture(self, vector: Vectors) -> Vectors:
        """Show which features rise together: each block's positive entries off its diagonal."""
        matrices = []
        for side in self._sides():
            upper, weights = triangle(side)
            matrix = np.zeros((side, side), np.float32)
            matrix[upper], vector = vector[: len(weights)] / weights, vector[len(weights) :]
            matrices.append(np.sqrt((np.triu(matrix, 1) + np.triu(matrix, 1).T).clip(0)))
        picture: Vectors = scipy.linalg.block_diag(*matrices)
        return picture

    def _sides(self) -> list[int]:
        return [size + bool(self.means) for size in _block_sizes(self.features)]

    def _describe(self, image: NDArray[Any]) -> NDArray[np.float64]:
        grey_or_colour = image.ndim >= 2 and image.shape[2:] in ((), (1,), (3,))
        if not (grey_or_colour and image.size and 0 <= image.min() <= image.max() < np.inf):
            raise BadInput(
                f"Cannot describe an array shaped {image.shape}. "
                "Give H×W or H×W×3 pixels that are finite and not negative."
            )
        parts = []
        for weight, block in PIXEL_FEATURES[self.features](_resample(image, self.size)):
            matrix = log_covariance(block, means=self.means, floor=self.floor)
            upper, weights = triangle(len(matrix))
            parts.append(weight * weights * matrix[upper])
        return np.concatenate(parts)
