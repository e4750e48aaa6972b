"""A signature of a chip's speckle, by which a near duplicate is recognised.

The power of speckle at each frequency is random, so the signatures of two separate chips hardly
correlate, even if they show the same object. A shift, a mirror image or a quarter turn leaves the
signature as it is, and a small crop or a change of tone alters it little.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sarstream.features.sar_sampling import Plane

FREQUENCIES = np.linspace(0.08, 0.42, 15)  # In cycles a pixel.
_ROWS, _COLUMNS = np.triu_indices(len(FREQUENCIES))
LENGTH = len(_ROWS)


def describe_speckle(plane: Plane, level: float) -> Plane:
    # Clipping stops a few bright points, which separate chips may share, from dominating.
    tones = np.minimum(plane / np.float32(level), 2)
    sums = _waves(len(plane)) @ (tones - tones.mean()) @ _waves(plane.shape[1]).T
    power = np.square(sums).reshape(2, len(FREQUENCIES), 2, -1).sum(axis=(0, 2)) / plane.size
    logs = np.log(power + power.T + 1e-6)
    trend = logs.mean(axis=0)  # The sensor's own spectrum, which all its chips share.
    return np.asarray(logs[_ROWS, _COLUMNS] - trend[_ROWS] - trend[_COLUMNS] + trend.mean())


@lru_cache(maxsize=256)
def _waves(side: int) -> NDArray[np.float32]:
    """Return a cosine and a sine of each frequency, which fade out towards both ends."""
    places = np.arange(side) + 0.5
    angles = 2 * np.pi * np.outer(FREQUENCIES, places)
    fade = np.sqrt(np.sin(np.pi * places / side))
    return np.asarray(np.vstack([np.cos(angles), np.sin(angles)]) * fade, np.float32)
