"""The shape of the object in a SAR chip, whatever its heading.

It is a picture that is turned to the object's long axis, and the sizes of circular harmonics on
rings around its centre. The rings also work for an object with no clear axis, as an aircraft is.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sarstream.features.sar_sampling import Plane, blur, kth_largest, length
from sarstream.features.sar_target import block_means, clutter_level, find_target
from sarstream.jit import compiled, inlined

ALONG, ACROSS = 19, 7  # The picture's cells. Its left and right halves are added together.
RINGS, HARMONICS = 8, 7
LENGTH = ALONG * ACROSS + RINGS * HARMONICS
FAINT = 1.2  # The root of an amplitude, in units of the clutter, below which a pixel is ground.
TYPICAL_RADIUS = 10.0  # In pixels. Other objects are scaled half of the way to this size.


@compiled
def describe_shape(image: Plane) -> Plane:
    places, tones = _bright_pixels(image)
    weights = tones * tones + 1e-9
    places -= (weights * places).sum() / weights.sum()
    radius = math.sqrt((weights * np.abs(places) ** 2).sum() / weights.sum() + 1)
    scale = math.sqrt(TYPICAL_RADIUS / radius)
    places *= scale * np.exp(-0.5j * np.angle((weights * places * places).sum()))
    if (weights * places.real**3).sum() < 0:
        places = -places

    picture, rings = (
        np.zeros((ALONG + 1, ACROSS + 1)),
        np.zeros((RINGS + 1, HARMONICS), np.complex128),
    )
    for place, tone in zip(places, tones * scale**2):  # noqa: B905
        _add_to_picture(picture, place, tone)
        _add_to_rings(rings, place, tone)
    vector = np.empty(LENGTH, np.float32)
    vector[: ALONG * ACROSS] = np.sqrt(picture[:ALONG, :ACROSS].copy().ravel())
    vector[ALONG * ACROSS :] = 0.5 * np.sqrt(np.abs(rings[:RINGS]).ravel())
    return np.asarray(vector / np.float32(math.sqrt(length(vector) + 1) * 4))


@inlined
def _bright_pixels(image: Plane) -> tuple[NDArray[np.complex128], NDArray[np.float64]]:
    """Return the place x + iy of each pixel of the object, and its tone from 0 to 1."""
    blocks = block_means(image)
    clutter = clutter_level(blocks)
    row, column, radius = find_target(blocks, clutter)
    smooth = np.minimum(blur(image) / np.float32(clutter), np.float32(1e6))
    top = math.sqrt(max(kth_largest(smooth, 20), 3.0))
    reach = max(30.0, 3.5 * radius)
    places, tones, count = np.zeros(smooth.size + 1, np.complex128), np.zeros(smooth.size + 1), 1
    for i in range(smooth.shape[0]):
        for j in range(smooth.shape[1]):
            if smooth[i, j] > FAINT**2:
                fade = 1 - (((i - row) ** 2 + (j - column) ** 2) / reach**2) ** 2
                if fade > 0:
                    places[count] = complex(j - column, i - row)
                    tones[count] = fade * min((math.sqrt(smooth[i, j]) - FAINT) / (top - FAINT), 1)
                    count += 1
    return places[:count], tones[:count]


@inlined
def _add_to_picture(picture: NDArray[np.float64], place: complex, tone: float) -> None:
    """Share a pixel between the four nearest cells, which grow wider away from the centre."""
    along = place.real / (3 + abs(place.real) / 14) + (ALONG - 1) / 2
    across = abs(place.imag) / (1.8 + abs(place.imag) / 9)
    if 0 <= along < ALONG and across < ACROSS:
        i, j = int(along), int(across)
        down, right = along - i, across - j
        picture[i, j] += tone * (1 - down) * (1 - right)
        picture[i, j + 1] += tone * (1 - down) * right
        picture[i + 1, j] += tone * down * (1 - right)
        picture[i + 1, j + 1] += tone * down * right


@inlined
def _add_to_rings(rings: NDArray[np.complex128], place: complex, tone: float) -> None:
    distance = math.sqrt(place.real**2 + place.imag**2) + 1e-9
    at = distance / (2.5 + distance / 13)
    if at < RINGS:
        ring, term, turn = int(at), complex(tone), place * (1 / distance)
        for harmonic in range(HARMONICS):
            rings[ring, harmonic] += term * (1 - at + ring)
            rings[ring + 1, harmonic] += term * (at - ring)
            term *= turn
