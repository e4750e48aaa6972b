"""The texture of a whole SAR chip, from its speckle up to patches of about ten pixels.

At each of four scales, this is a region covariance (Tuzel, Porikli and Meer, 2006) of the log
image's slopes and curvatures, with measures of how well they line up. Gain does not change it.
"""

import numpy as np

from sarstream.features.moments import matrix_logarithm, moments, triangle
from sarstream.features.sar_sampling import Plane, blur
from sarstream.jit import compiled, inlined

SCALES, PLANES, ALIGNMENTS = 4, 8, 5
LAGS = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1))
LENGTH = SCALES * (PLANES * (PLANES + 1) // 2 + PLANES - 1 + ALIGNMENTS) + len(LAGS)
MIN_SIDE = 16  # A smaller chip is mirrored until it has this size.


def describe_texture(plane: Plane, level: float) -> Plane:
    """Describe a plane whose typical amplitude is `level`."""
    if min(plane.shape) < MIN_SIDE:
        plane = np.pad(plane, [(0, max(MIN_SIDE - side, 0)) for side in plane.shape], "symmetric")
    logs = [np.log(scale, out=scale) for scale in _pyramid(plane, level)]
    covariances, means, others = _statistics(*logs)
    (rows, columns), _ = triangle(PLANES)
    entries = matrix_logarithm(covariances, 1e-4)[:, rows, columns]
    parts = entries.ravel(), np.log(means[:, 1:] + 0.003).ravel(), others
    return np.concatenate(parts, dtype=np.float32)


@compiled
def _pyramid(plane: Plane, level: float) -> tuple[Plane, Plane, Plane, Plane]:
    """Return ever smoother copies, each lifted a little so that it has a logarithm."""
    fine = np.minimum(plane / np.float32(level), np.float32(1e6))
    smooth = blur(fine)
    half = blur(smooth)[::2, ::2].copy()
    quarter = blur(half)[::2, ::2].copy()
    lift = np.float32(0.05)
    return fine + np.float32(0.3), smooth + lift, half + lift, quarter + lift


@compiled
def _statistics(
    fine: Plane, smooth: Plane, half: Plane, quarter: Plane
) -> tuple[Plane, Plane, Plane]:
    covariances = np.empty((SCALES, PLANES, PLANES), np.float32)
    means = np.empty((SCALES, PLANES), np.float32)
    others = np.empty(SCALES * ALIGNMENTS + len(LAGS), np.float32)
    for k, image in enumerate((fine, smooth, half, quarter)):
        planes = _local_features(image, others[k * ALIGNMENTS :])
        means[k], covariances[k] = moments(planes.reshape(PLANES, -1))
    _speckle_correlations(fine, others[SCALES * ALIGNMENTS :])
    return covariances, means, others


@inlined
def _local_features(image: Plane, alignments: Plane) -> Plane:
    """Return the features of each inner pixel, and write how they line up over the whole image.

    Directions are taken at twice and four times their angle, for parallel and right-angled edges.
    """
    height, width = image.shape[0] - 2, image.shape[1] - 2
    planes = np.empty((PLANES, height, width), np.float32)
    tensor = np.empty((5, height, width), np.float32)
    zero, half, tiny = np.float32(0), np.float32(0.5), np.float32(1e-6)
    for i in range(height):
        above, here, below = image[i], image[i + 1], image[i + 2]
        # Each loop writes only a few rows, since the compiler would not vectorise one long loop.
        for j in range(width):
            dx, dy = here[j + 2] - here[j], below[j + 1] - above[j + 1]
            planes[1, i, j], planes[2, i, j] = abs(dx), abs(dy)
            tensor[1, i, j] = (dx + dx) * dy
        for j in range(width):
            across, down = planes[1, i, j] * planes[1, i, j], planes[2, i, j] * planes[2, i, j]
            tensor[0, i, j], tensor[2, i, j] = across - down, across + down
        for j in range(width):
            across, down = here[j + 2] + here[j], below[j + 1] + above[j + 1]
            planes[3, i, j] = across + down - np.float32(4) * here[j + 1]
            tensor[3, i, j] = across - down
        for j in range(width):
            planes[0, i, j] = here[j + 1]
            tensor[4, i, j] = (below[j + 2] + above[j] - below[j] - above[j + 2]) * half

    cos, sin, energy = tensor[0].ravel(), tensor[1].ravel(), tensor[2].ravel()
    stretch, shear, flat = tensor[3].ravel(), tensor[4].ravel(), planes.reshape(PLANES, -1)
    near_cos, near_sin = blur(blur(tensor[0])).ravel(), blur(blur(tensor[1])).ravel()
    near_energy = blur(blur(tensor[2])).ravel()
    for n in range(len(cos)):
        flat[4, n] = max(-flat[3, n], zero)  # Bright spots.
        flat[3, n] = max(flat[3, n], zero)  # Dark spots.
    for n in range(len(cos)):
        flat[5, n] = np.sqrt(stretch[n] * stretch[n] + shear[n] * shear[n])  # Lines.
    for n in range(len(cos)):
        size = np.sqrt(near_cos[n] * near_cos[n] + near_sin[n] * near_sin[n])
        flat[6, n] = size / (near_energy[n] + tiny)  # The structure tensor's coherence.
        flat[7, n] = np.sqrt(near_energy[n])

    cos2 = sin2 = cos4 = sin4 = line_cos = line_sin = zero
    slopes = lines = np.float32(1e-3)
    for n in range(len(cos)):
        c, s, a, b, inverse = (
            cos[n],
            sin[n],
            stretch[n],
            shear[n],
            np.float32(1) / (energy[n] + tiny),
        )
        slopes, cos2, sin2 = slopes + energy[n], cos2 + c, sin2 + s
        cos4, sin4 = cos4 + (c * c - s * s) * inverse, sin4 + (c + c) * s * inverse
        lines += a * a + b * b
        line_cos, line_sin = line_cos + a * a - b * b, line_sin + (a + a) * b
    alignments[0], alignments[1] = np.hypot(cos2, sin2) / slopes, cos2 / slopes
    alignments[2] = np.hypot(cos4, sin4) / slopes
    alignments[3], alignments[4] = np.hypot(line_cos, line_sin) / lines, line_cos / lines
    return planes


@inlined
def _speckle_correlations(image: Plane, out: Plane) -> None:
    """Write how the finest detail correlates at each lag. This is the shape of its spectrum."""
    detail, width = (image - blur(image)).ravel(), image.shape[1]
    energy = _dot(detail, detail) + 1e-3
    for k, (down, across) in enumerate(LAGS):
        right, left = down * width + across, abs(down * width - across)
        out[k] = (_dot(detail[right:], detail) + _dot(detail[left:], detail)) / (2 * energy)


@inlined
def _dot(shorter: Plane, longer: Plane) -> float:
    total = np.float32(0)
    for n in range(len(shorter)):
        total += shorter[n] * longer[n]
    return float(total)
