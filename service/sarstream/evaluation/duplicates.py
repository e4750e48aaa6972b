"""Find the duplicates in sets of chips, without comparing every pair in full."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sarstream.features.duplicates import fingerprint, is_duplicate
from sarstream.formats import Array

# A chip is compared with the one whose fingerprint is the most similar, and with the next few if
# they are more similar than unrelated chips usually are.
CANDIDATES, UNRELATED = 8, 0.4
CHUNK = 1024


def find_duplicates(
    tests: Sequence[Array], training: Iterable[tuple[str, Array]]
) -> dict[int, str]:
    """Map the index of each test chip that is a duplicate to the name of its training chip."""
    prints, digests = _fingerprints(tests), [_digest(image) for image in tests]
    best = np.full(len(tests), -1.0)
    found: dict[int, str] = {}
    training = iter(training)
    while chunk := list(islice(training, CHUNK)):
        names, images = zip(*chunk, strict=True)
        exact = {_digest(image): name for name, image in chunk}
        found |= {index: exact[digest] for index, digest in enumerate(digests) if digest in exact}
        similarities = prints @ _fingerprints(images).T
        for index, row in enumerate(similarities):
            for other in _candidates(row, best[index]):
                if index not in found and is_duplicate(tests[index], images[other]):
                    found[index] = names[other]
        best = np.maximum(best, similarities.max(axis=1))
    return dict(sorted(found.items()))


def duplicate_pairs(images: Sequence[Array]) -> Iterator[tuple[int, int]]:
    """Yield pairs of indices, enough to link each chip with all of its duplicates."""
    prints = _fingerprints(images)
    first: dict[bytes, int] = {}
    for index, image in enumerate(images):
        if (same := first.setdefault(_digest(image), index)) != index:
            yield index, same
        elif index:
            earlier = _candidates(prints[:index] @ prints[index])
            yield from ((index, other) for other in earlier if is_duplicate(image, images[other]))


def _fingerprints(images: Sequence[Array]) -> NDArray[np.float32]:
    return np.array([fingerprint(image) for image in images])


def _candidates(similarities: NDArray[np.float32], best_before: float = -1) -> list[int]:
    enough = min(UNRELATED, max(best_before, similarities.max()))
    close = np.flatnonzero(similarities >= enough)
    return [int(index) for index in close[np.argsort(-similarities[close])[:CANDIDATES]]]


def _digest(image: Array) -> bytes:
    """Identify the pixels exactly, for the chips that have no grain."""
    values = np.abs(image).astype(np.float32)
    return hashlib.sha256(repr(image.shape).encode() + values.tobytes()).digest()
