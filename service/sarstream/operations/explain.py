"""Show an analyst why a chip got its label."""

import base64

import numpy as np

from sarstream.formats import Array, preview
from sarstream.records import Explanation, Neighbour
from sarstream.runtime.model import Model
from sarstream.store import Database, samples
from sarstream.store.samples import by_id

NEAREST = 5


def explanation(database: Database, model: Model, pixels: Array, vector: Array) -> Explanation:
    distances = dict(model.nearest(vector, 2 * NEAREST))  # Some may have been deleted since.
    with database.read() as connection:
        found = samples.find(connection, by_id(*distances))
    nearest = [
        Neighbour(id=s["id"], label=label, distance=distances[s["id"]])
        for s in found
        if (label := s["label"])
    ]
    pictures = model.reconstruction(vector)
    seen, rebuilt = map(picture_url, pictures) if pictures else (None, None)
    return Explanation(
        image=_data_url(preview(pixels, radar=model.preset.radar)),
        seen=seen,
        reconstruction=rebuilt,
        nearest=sorted(nearest, key=lambda neighbour: neighbour["distance"])[:NEAREST],
    )


def picture_url(picture: Array) -> str:
    """Return a picture of a feature vector or an atom as a PNG `data:` URL."""
    return _data_url(preview(np.maximum(picture, 0, dtype=np.float32), radar=False))


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
