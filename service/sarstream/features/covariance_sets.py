"""The per-pixel features whose covariances describe an image.

Each set maps (1 or 3, H, W) planes of mean brightness 1 to blocks of feature planes. Each block
has its own covariance, and a weight in the distance between two images.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import correlate1d

from sarstream.features.scale_space import Jet, Planes, halve, jet, smooth

Block = list[Planes]
Blocks = list[tuple[float, Block]]


def five(image: Planes) -> Blocks:
    """I, |Ix|, |Iy|, |Ixx| and |Iyy|: the features of Sun et al.'s experiments."""
    grey = image.mean(axis=0)
    stencils = ([-1, 0, 1], [-1, 2, -1])
    return [(1, [grey, *(abs(correlate1d(grey, s, axis)) for s in stencils for axis in (1, 0))])]


def gabor(image: Planes) -> Blocks:
    """The magnitudes of a Gabor bank of 5 scales and 4 directions: Sun et al.'s example."""
    grey = image.mean(axis=0)
    return [(1, list(abs(fft.ifft2(fft.fft2(grey - grey.mean()) * _gabor_bank(*grey.shape)))))]


@lru_cache(maxsize=8)
def _gabor_bank(height: int, width: int) -> Planes:
    """Return the 20 frequency responses: half an octave apart, from 1/4 cycle a pixel down."""
    frequency = fft.fftfreq(width) + 1j * fft.fftfreq(height)[:, None]
    centres = np.outer(0.25 / np.sqrt(2) ** np.arange(5), np.exp(1j * np.pi / 4 * np.arange(4)))
    offset: NDArray[np.float64] = abs(frequency / centres.reshape(-1, 1, 1) - 1)
    return np.exp(-0.5 * (offset / 0.35) ** 2).astype(np.float32)


def multiscale(image: Planes) -> Blocks:
    """Local shape, edge order, colour and layout. A rotation by 90° changes only the last block.

    Brightness is standardised, so a constant offset, as in a thermal image, does not matter.
    """
    grey = image.mean(axis=0)
    grey = (grey - grey.mean()) / max(grey.std(), 1e-5)
    colours = np.stack([0.4 * halve(grey), *_chroma(halve(image))])
    jets = [jet(grey, sigma, step=2) for sigma in (0.7, 1.5, 3.0, 6.0)]
    shapes = [_local_shape(d) for d in jets]
    pools = ((jets[0], 1.5), (jets[0], 4.0), (jets[1], 3.0), (jets[2], 5.0))
    radial, upright = _layout(halve(grey), jets[1::2])
    return [
        (1.0, [*colours, *chain(*shapes)]),
        (1.0, [*colours, *chain(*(_edge_order(d, sigma) for d, sigma in pools))]),
        (0.6, [*colours, *_colour_texture(colours, jets), shapes[0][0], shapes[2][0]]),
        (1.2, [*radial, *shapes[1][:3], *shapes[3][:3]]),
        (0.6, upright),
    ]


def _root(values: Planes) -> Planes:
    """A signed square root that is linear near 0. It stops a few strong edges from dominating."""
    return np.asarray(values / np.sqrt(abs(values) + 1e-3))


def _chroma(image: Planes) -> Block:
    """Red against green, and yellow against blue, as logarithms of ratios. Grey has zeros."""
    red, green, blue = np.broadcast_to(np.log(image + 0.05), (3, *image.shape[1:]))
    return [4 * (red - green), 2 * (red + green - 2 * blue)]


def _direction(d: Jet) -> tuple[Planes, Planes, Planes]:
    """Return the gradient's length, and the cosine and sine of twice its angle."""
    xx, yy = d.x * d.x, d.y * d.y
    squared = xx + yy + 1e-6
    return np.sqrt(squared), (xx - yy) / squared, 2 * d.x * d.y / squared


def _local_shape(d: Jet) -> Block:
    """Edge strength, the principal curvatures, and the curvature in the gradient's own frame."""
    strength, cos, sin = _direction(d)
    laplacian, stretch, shear = d.xx + d.yy, d.xx - d.yy, 2 * d.xy
    spread = np.sqrt(stretch * stretch + shear * shear)
    return [
        np.sqrt(strength),
        _root(laplacian + spread),
        _root(laplacian - spread),
        _root(stretch * cos + shear * sin),
        _root(abs(shear * cos - stretch * sin)),
    ]


def _edge_order(d: Jet, sigma: float) -> Block:
    """How dense, parallel and right-angled the nearby edges are, and how well each fits them."""
    strength, cos2, sin2 = _direction(d)
    harmonics = np.stack([cos2, sin2, cos2 * cos2 - sin2 * sin2, 2 * cos2 * sin2])
    density = smooth(strength, sigma)
    around = smooth(harmonics * strength, sigma) / (density + 0.01)
    order, agreement = around * around, around * harmonics
    return [
        np.sqrt(density),
        *np.sqrt(order[::2] + order[1::2]),
        *(agreement[::2] + agreement[1::2]),
    ]


def _colour_texture(colours: Planes, grey: list[Jet]) -> Block:
    """Saturation, the surrounding colour, and colour edges with their sign at grey edges."""
    saturation = np.sqrt(colours[1] ** 2 + colours[2] ** 2)
    block = [*_root(colours[1:]), saturation, *smooth(colours, 4.0)]
    for sigma, edge in ((0.6, grey[1]), (1.5, grey[2])):
        strength = np.sqrt(edge.x * edge.x + edge.y * edge.y + 1e-5)
        for d in (jet(chroma, sigma) for chroma in colours[1:]):
            along = (d.x * edge.x + d.y * edge.y) / strength
            block += [np.sqrt(np.sqrt(d.x * d.x + d.y * d.y)), _root(d.xx + d.yy), _root(along)]
    return block


def _layout(grey: Planes, jets: list[Jet]) -> tuple[Block, Block]:
    """Brightness and edges by position: once around the centre, and once by row and column."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in grey.shape[::-1]))
    squared = x * x + y * y + 1e-4
    radius = np.sqrt(squared)
    outward = _root(np.stack([(d.x * x + d.y * y) / radius for d in jets]))
    slopes = _root(np.stack([slope for d in jets for slope in (d.x, d.y)]))
    return (
        [grey, radius, np.exp(-4 * squared), np.exp(-16 * squared), *outward, *abs(outward)],
        [grey, x, y, x * x, x * y, y * y, *slopes, *abs(slopes)],
    )


PIXEL_FEATURES: dict[str, Callable[[Planes], Blocks]] = {
    "five": five,
    "gabor": gabor,
    "multiscale": multiscale,
}
