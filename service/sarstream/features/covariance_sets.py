"""The per-pixel features whose covariances describe an image.

Each set maps (1 or 3, H, W) planes of mean brightness 1 to blocks of feature planes. Each block
has its own covariance, and a weight in the distance between two images.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from sarstream.features.scale_space import Jet, Planes, halve, jet, smooth
from sarstream.jit import compiled, inlined

Block = list[Planes]
Blocks = list[tuple[float, Block]]


def five(image: Planes) -> Blocks:
    """I, |Ix|, |Iy|, |Ixx| and |Iyy|: the features of Sun et al.'s experiments."""
    grey = image.mean(axis=0)
    stencils = ([-1, 0, 1], [-1, 2, -1])
    slopes = (scipy.ndimage.correlate1d(grey, s, axis) for s in stencils for axis in (1, 0))
    return [(1, [grey, *map(abs, slopes)])]


def gabor(image: Planes) -> Blocks:
    """The magnitudes of a Gabor bank of 5 scales and 4 directions: Sun et al.'s example."""
    grey = image.mean(axis=0)
    spectra = scipy.fft.fft2(grey - grey.mean()) * _gabor_bank(*grey.shape)
    return [(1, list(abs(scipy.fft.ifft2(spectra))))]


@lru_cache(maxsize=8)
def _gabor_bank(height: int, width: int) -> Planes:
    """Return the 20 frequency responses: half an octave apart, from 1/4 cycle a pixel down."""
    frequency = scipy.fft.fftfreq(width) + 1j * scipy.fft.fftfreq(height)[:, None]
    centres = np.outer(0.25 / np.sqrt(2) ** np.arange(5), np.exp(1j * np.pi / 4 * np.arange(4)))
    offset: NDArray[np.float64] = abs(frequency / centres.reshape(-1, 1, 1) - 1)
    return np.exp(-0.5 * (offset / 0.35) ** 2).astype(np.float32)


def multiscale(image: Planes) -> Blocks:
    """Local shape, edge order, colour and layout. A rotation by 90° changes only the last block.

    Brightness is standardised, so a constant offset, as in a thermal image, does not matter.
    """
    grey = image.mean(axis=0)
    grey = (grey - grey.mean()) / max(grey.std(), 1e-5)
    colours = np.array([0.4 * (small := halve(grey)), *_chroma(halve(image))])
    jets = [jet(grey, sigma, step=2) for sigma in (0.7, 1.5, 3.0, 6.0)]
    shapes = [_local_shape(d) for d in jets]
    pools = ((jets[0], 1.5), (jets[0], 4.0), (jets[1], 3.0), (jets[2], 5.0))
    radial, upright = _layout(small, jets[1::2])
    return [
        (1.0, [*colours, *chain(*shapes)]),
        (1.0, [*colours, *chain(*(_edge_order(d, sigma) for d, sigma in pools))]),
        (0.6, [*colours, *_colour_texture(colours, jets), shapes[0][0], shapes[2][0]]),
        (1.2, [*radial, *shapes[1][:3], *shapes[3][:3]]),
        (0.6, upright),
    ]


@inlined
def _root(value: Any) -> Any:
    """A signed square root that is linear near 0. It stops a few strong edges from dominating."""
    return value / np.sqrt(np.abs(value) + np.float32(1e-3))


@compiled
def _roots(planes: Planes) -> Planes:
    return np.asarray(_root(planes.ravel()).reshape(planes.shape))


def _chroma(image: Planes) -> Block:
    """Red against green, and yellow against blue, as logarithms of ratios. Grey has zeros."""
    red, green, blue = np.broadcast_to(np.log(image + 0.05), (3, *image.shape[1:]))
    return [4 * (red - green), 2 * (red + green - 2 * blue)]


@inlined
def _direction(d: Jet) -> tuple[Planes, Planes, Planes]:
    """Return the gradient's length, and the cosine and sine of twice its angle."""
    result, x, y = np.empty((3, d.x.size), np.float32), d.x.ravel(), d.y.ravel()
    for n in range(len(x)):
        squared = x[n] * x[n] + y[n] * y[n] + np.float32(1e-6)
        result[0, n] = np.sqrt(squared)
        result[1, n] = (x[n] * x[n] - y[n] * y[n]) / squared
        result[2, n] = (x[n] + x[n]) * y[n] / squared
    return result[0], result[1], result[2]


@compiled
def _local_shape(d: Jet) -> Planes:
    """Edge strength, the principal curvatures, and the curvature in the gradient's own frame."""
    strength, cos, sin = _direction(d)
    result = np.empty((5, d.x.size), np.float32)
    xx, xy, yy = d.xx.ravel(), d.xy.ravel(), d.yy.ravel()
    for n in range(len(xx)):
        laplacian, stretch, shear = xx[n] + yy[n], xx[n] - yy[n], xy[n] + xy[n]
        spread = np.sqrt(stretch * stretch + shear * shear)
        result[1, n], result[2, n] = _root(laplacian + spread), _root(laplacian - spread)
    for n in range(len(xx)):
        stretch, shear = xx[n] - yy[n], xy[n] + xy[n]
        result[0, n] = np.sqrt(strength[n])
        result[3, n] = _root(stretch * cos[n] + shear * sin[n])
        result[4, n] = _root(abs(shear * cos[n] - stretch * sin[n]))
    return result.reshape((5, *d.x.shape))


def _edge_order(d: Jet, sigma: float) -> Planes:
    """How dense, parallel and right-angled the nearby edges are, and how well each fits them."""
    edges = _harmonics(d)
    return np.asarray(_order(edges, smooth(edges, sigma)))


@compiled
def _harmonics(d: Jet) -> Planes:
    """Return the strength, and its products with cos and sin of twice and four times the angle."""
    strength, cos, sin = _direction(d)
    edges = np.empty((5, len(cos)), np.float32)
    for n in range(len(cos)):
        edges[0, n] = strength[n]
        edges[1, n], edges[2, n] = strength[n] * cos[n], strength[n] * sin[n]
    for n in range(len(cos)):
        edges[3, n] = strength[n] * (cos[n] * cos[n] - sin[n] * sin[n])
        edges[4, n] = strength[n] * (cos[n] + cos[n]) * sin[n]
    return edges.reshape((5, *d.x.shape))


@compiled
def _order(edges: Planes, smoothed: Planes) -> Planes:
    own, near = edges.reshape(5, -1), smoothed.reshape(5, -1)
    result = np.empty_like(own)
    for n in range(own.shape[1]):
        result[0, n] = np.sqrt(near[0, n])
    for k in range(2):
        for n in range(own.shape[1]):
            scale = np.float32(1) / (near[0, n] + np.float32(0.01))
            cos, sin = near[2 * k + 1, n] * scale, near[2 * k + 2, n] * scale
            result[1 + k, n] = np.sqrt(cos * cos + sin * sin)
            result[3 + k, n] = (cos * own[2 * k + 1, n] + sin * own[2 * k + 2, n]) / own[0, n]
    return result.reshape(edges.shape)


def _colour_texture(colours: Planes, grey: list[Jet]) -> Block:
    """Saturation, the surrounding colour, and colour edges with their sign at grey edges."""
    saturation = np.sqrt(colours[1] ** 2 + colours[2] ** 2)
    block = [*_roots(colours[1:]), saturation, *smooth(colours, 4.0)]
    for sigma, edge in ((0.6, grey[1]), (1.5, grey[2])):
        for chroma in colours[1:]:
            block.extend(_colour_edges(jet(chroma, sigma), edge))
    return block


@compiled
def _colour_edges(d: Jet, edge: Jet) -> Planes:
    result, x, y = np.empty((3, d.x.size), np.float32), d.x.ravel(), d.y.ravel()
    xx, yy, across, down = d.xx.ravel(), d.yy.ravel(), edge.x.ravel(), edge.y.ravel()
    for n in range(len(x)):
        strength = np.sqrt(across[n] * across[n] + down[n] * down[n] + np.float32(1e-5))
        result[0, n] = np.sqrt(np.sqrt(x[n] * x[n] + y[n] * y[n]))
        result[1, n] = _root(xx[n] + yy[n])
        result[2, n] = _root((x[n] * across[n] + y[n] * down[n]) / strength)
    return result.reshape((3, *d.x.shape))


def _layout(grey: Planes, jets: list[Jet]) -> tuple[Block, Block]:
    """Brightness and edges by position: once around the centre, and once by row and column."""
    rings, grid = _positions(*grey.shape)
    outward = _roots(np.array([(d.x * grid[0] + d.y * grid[1]) / rings[0] for d in jets]))
    slopes = _roots(np.array([slope for d in jets for slope in (d.x, d.y)]))
    return [grey, *rings, *outward, *abs(outward)], [grey, *grid, *slopes, *abs(slopes)]


@lru_cache(maxsize=64)
def _positions(height: int, width: int) -> tuple[Block, Block]:
    x, y = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in (width, height)))
    squared = x * x + y * y + 1e-4
    rings = [np.sqrt(squared), np.exp(-4 * squared), np.exp(-16 * squared)]
    return rings, [x, y, x * x, x * y, y * y]


PIXEL_FEATURES: dict[str, Callable[[Planes], Blocks]] = {
    "five": five,
    "gabor": gabor,
    "multiscale": multiscale,
}
