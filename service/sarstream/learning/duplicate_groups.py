"""Group the near duplicates among training chips, so that they can be held out together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# Signatures of separate chips correlate by 0 ± 0.1, and those of near duplicates by 0.85 or more.
MIN_CORRELATION = 0.65
BLOCK = 1024  # Correlations are computed for this many chips at a time, to bound memory.


def duplicate_groups(
    signatures: NDArray[Any], y: NDArray[np.intp], compared: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """Return a group number for each chip. Each is compared with those `compared` in its class."""
    unit = signatures - signatures.mean(axis=0)
    unit -= unit.mean(axis=1, keepdims=True)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-6
    links = [np.empty((2, 0), np.intp)]
    for k in np.unique(y[compared]):
        members, others = np.flatnonzero(y == k), np.flatnonzero(compared & (y == k))
        for block in np.split(members, range(BLOCK, len(members), BLOCK)):
            alike = unit[block] @ unit[others].T > MIN_CORRELATION
            # A link to its first match is enough to put a chip in its group.
            found = alike.any(axis=1)
            links.append(np.stack([block[found], others[alike.argmax(axis=1)[found]]]))
    pairs = np.hstack(links)
    graph = coo_array((np.ones(pairs.shape[1], bool), pairs), shape=(len(y), len(y)))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)
