"""Choose the chips whose labels would tell the most, one after another."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.learning.distances import lift, squared_distances

NEAR = 10
WIDTH = 1.5  # Of a label's cover, in squared distances from a typical chip to its NEAR nearest.


def by_cover(points: NDArray[Any], doubt: NDArray[Any], taken: NDArray[Any]) -> Iterator[int]:
    """Yield each time the point that is near the most doubt which no earlier one is near.

    This is the greedy solution of facility location. `taken` are the points that have been labelled
    or asked about. A class that nobody has named is far from those, and so it is found.
    """
    squares = squared_distances(points, lifted := lift(points)).clip(0)
    near = min(NEAR, len(points) - 1)
    width = WIDTH * np.median(np.partition(squares, near)[:, : near + 1].sum(axis=1)) / max(near, 1)
    cover = np.exp(squares / -np.float32(width + 1e-9), out=squares)
    nearest = squared_distances(taken, lifted).min(axis=0, initial=np.inf).clip(0)
    covered, doubt = np.exp(nearest / -np.float32(width + 1e-9)), doubt.astype(np.float32)
    gains = np.maximum(cover - covered, 0) @ doubt
    for _ in points:
        # Gains only fall, so the highest is the best once it is up to date.
        while gains[best := int(gains.argmax())] > (
            gain := np.maximum(cover[best] - covered, 0) @ doubt
        ):
            gains[best] = gain
        gains[best], covered = -1, np.maximum(covered, cover[best])
        yield best


def by_reach(
    worth: NDArray[Any], reach: Callable[[int], NDArray[Any]], candidates: NDArray[Any]
) -> Iterator[int]:
    """Yield each time the candidate of most worth, and lower that of the nodes which it reaches."""
    worth, left = worth.copy(), candidates
    while len(left):
        yield (best := int(left[worth[left].argmax()]))
        worth *= 1 - reach(best).clip(0, 1)
        left = left[left != best]
