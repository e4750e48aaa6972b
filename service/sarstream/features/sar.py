"""A SAR chip as a vector that joins several descriptions of it."""

from collections.abc import Collection
from copy import copy
from functools import cache
from itertools import accumulate
from typing import Annotated, Any, Literal, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sarstream.features import sar_object, sar_shape, sar_signature, sar_texture
from sarstream.features.base import Description, Images, StatelessTransformer, Vectors
from sarstream.features.sar_levels import (
    LEVELS,
    add_noise,
    ground_level,
    log_levels,
    object_mask,
    scale_ground,
)
from sarstream.features.sar_object import GRID, MASK
from sarstream.features.sar_sampling import Plane, warp

Weight = Annotated[float, Field(ge=0, le=10)]
Augmentation = tuple[
    Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=0.5, le=2)], bool
]
# The first imitates a steeper look angle, which shortens the ground in range. The second shows a
# symmetric object from its other side.
AUGMENTATIONS: tuple[Augmentation, ...] = (
    (0.0, 0.9, False),
    (0.0, 1.0, True),
    *((angle, 1.0, mirror) for angle in (8.0, -8.0, 16.0, -16.0) for mirror in (False, True)),
)
_AIDS = "ground", "signature"  # These are in the vector, but never get a weight.


class SarFeatures(StatelessTransformer):
    """Describes a radar chip of any size, in one or more ways.

    By default it finds the object, and joins a small picture of it, the strength of its edges and
    a coarse outline into 1,744 nonnegative numbers. The `sar` preset adds more descriptions, and
    `layout` tells where each lies. Chips must be amplitude, as `read_chip` returns them.

    Parameters
    ----------
    contrast : float, default=0.2
        How much the object's brightness over the clutter counts, from 0 (not at all) to 1.
    edges : float, default=1.4
        The weight of the edges. The picture has a weight of about 1.
    outline : float, default=0.5
        The weight of the outline, which holds the object's true size.
    views : tuple of (float, float, bool)
        The augmentations, the most useful first. Each is a rotation in degrees, a stretch in
        range (down the rows), and whether left and right are mirrored.
    ground : float, default=1.0
        `on_other_ground` makes the ground brighter, and darker, by up to this factor.
    extras : tuple of "shape", "texture" and "signature", default=()
        More descriptions: the object's shape at any heading, the whole chip's texture, and a
        signature by which near duplicates are recognised. The last two can be negative.
    bands : int, default=1
        The number of bands. With more than one, a chip is (H, W, bands), and the ratios between
        them are described too.
    calibrated : bool, default=False
        Whether the chip's level is described. Otherwise its gain does not matter.

    Examples
    --------
    >>> from sarstream import simulate
    >>> from sarstream.features import SarFeatures
    >>> images, _ = simulate(1, classes=3)
    >>> SarFeatures().transform(images).shape
    (3, 1744)
    >>> list(SarFeatures(extras=("texture",), calibrated=True).layout)
    ['object', 'texture', 'level']
    """

    _skipped: frozenset[str] = frozenset()

    def __init__(
        self,
        contrast: Annotated[float, Field(ge=0, le=1)] = 0.2,
        edges: Weight = 1.4,
        outline: Weight = 0.5,
        views: Annotated[tuple[Augmentation, ...], Field(max_length=64)] = AUGMENTATIONS,
        ground: Annotated[float, Field(ge=1, le=10)] = 1.0,
        extras: tuple[Literal["shape", "texture", "signature"], ...] = (),
        *,
        bands: int = 1,
        calibrated: bool = False,
    ) -> None:
        self.contrast = contrast
        self.edges = edges
        self.outline = outline
        self.views = views
        self.ground = ground
        self.extras = extras
        self.bands = bands
        self.calibrated = calibrated

    @property
    def layout(self) -> dict[str, Description]:
        return {name: part for name, part in self._parts.items() if name not in _AIDS}

    @property
    def augmentations(self) -> int:
        return len(self.views)

    @property
    def signature(self) -> slice:
        return self._parts.get("signature", Description(slice(0, 0))).columns

    @property
    def ground_column(self) -> int | None:
        return self._parts["ground"].columns.start if "ground" in self._parts else None

    def only(self, descriptions: Collection[str]) -> Self:
        narrowed = copy(self)
        narrowed._skipped = frozenset(self._parts).difference(descriptions)
        return narrowed

    def transform(self, images: Images) -> Vectors:
        """Map n amplitude arrays, (H, W) or (H, W, bands), of any sizes to vectors (n, d)."""
        parts = self._parts
        vectors = np.zeros((len(images), [*parts.values()][-1].columns.stop), np.float32)
        wanted = parts.keys() - self._skipped - {"ground"}
        outputs = [(name, vectors[:, parts[name].columns]) for name in wanted]
        for index, image in enumerate(images):
            bands = self._bands(image)
            combined = _combined(bands)
            for name, output in outputs:
                output[index] = self._describe(name, bands, combined)
        return vectors

    def augment(
        self, image: NDArray[Any], count: int | None = None, vector: Vectors | None = None
    ) -> Vectors:
        """Return the vectors of the first `count` augmentations, or of all.

        Only the object's description changes. The rest is copied from the chip's own `vector`,
        which is computed if it is not given.
        """
        bands = self._bands(image)
        views = [
            np.stack([warp(band, float(angle), float(stretch), bool(mirror)) for band in bands])
            for angle, stretch, mirror in self.views[:count]
        ]
        return self._with_objects(self.transform([image]) if vector is None else vector, views)

    def on_other_ground(self, image: NDArray[Any], vector: Vectors) -> Vectors:
        """Return a chip's `vector` three times: on brighter ground, on darker, and under noise."""
        bands = self._bands(image)
        combined = _combined(bands)
        # A chip always gets the same three, whatever its gain.
        rng, mask = np.random.default_rng(crc32(combined.argmax(axis=1))), object_mask(combined)
        brighter, darker, noisier = self.ground ** rng.uniform(0.55, 1, 3)
        grounds = [scale_ground(bands, mask, factor, rng) for factor in (brighter, 1 / darker)]
        vectors = self._with_objects(vector, [*grounds, add_noise(bands, noisier, rng)])
        vectors[:, self._parts["ground"].columns] = 1
        return vectors

    def picture(self, vector: Vectors) -> Vectors:
        """Draw the object in each band, side by side, or else its shape, or else the texture."""
        parts = {name: part for name, part in self.layout.items() if name not in self._skipped}
        name, part = next(iter(parts.items()))
        values = vector[part.columns]
        if name == "object":
            pictures = values.reshape(self.bands, -1)[:, : GRID**2]
            return np.hstack(list(pictures.reshape(-1, GRID, GRID) / MASK))
        if name == "shape":
            half = values[: sar_shape.ALONG * sar_shape.ACROSS].reshape(sar_shape.ALONG, -1)
            return np.hstack([half[:, :0:-1], half])
        side = int(np.ceil(len(values) ** 0.5))
        return np.pad(values, (0, side**2 - len(values))).reshape(side, side)

    @property
    def _parts(self) -> dict[str, Description]:
        return _layout(self.ground > 1, tuple(self.extras), self.bands, self.calibrated)

    def _with_objects(self, vector: Vectors, chips: list[Plane]) -> Vectors:
        """Return a copy of `vector` for each chip, with that chip's object."""
        vectors = np.tile(vector, (len(chips), 1))
        for row, bands in zip(vectors[:, self._parts["object"].columns], chips, strict=True):
            row[:] = self._describe("object", bands, _combined(bands))
        return vectors

    def _describe(self, name: str, bands: Plane, combined: Plane) -> NDArray[Any]:
        match name:
            case "object":
                planes = bands if len(bands) == 1 else np.vstack([combined[None], bands])
                weights = float(self.contrast), float(self.edges), float(self.outline)
                return np.asarray(sar_object.describe_object(planes, len(bands), *weights))
            case "shape":
                return np.asarray(sar_shape.describe_shape(combined))
            case "texture":
                return np.concatenate(
                    [sar_texture.describe_texture(p, ground_level(p)) for p in bands]
                )
            case "ratios":
                return np.diff(log_levels(bands, combined), axis=0).ravel()
            case "level":
                return log_levels(bands, combined)[:, 0]
        return sar_signature.describe_speckle(combined, ground_level(combined))

    def _bands(self, image: NDArray[Any]) -> Plane:
        """Copy to float32 (bands, H, W). Code compiled for another type could round otherwise."""
        image = np.asarray(image)
        planes = image.transpose(2, 0, 1) if image.ndim == 3 else image[None]
        if planes.ndim != 3 or len(planes) != self.bands:
            shape = f"(H, W, {self.bands})" if self.bands > 1 else "2-D"
            raise ValueError(
                f"A chip has the shape {image.shape}. Give a list of {shape} amplitudes."
            )
        return planes.astype(np.float32, "C")


def _combined(bands: Plane) -> Plane:
    """Return the mean of the bands, each in units of its own ground, so that a weak one counts."""
    if len(bands) == 1:
        return np.asarray(bands[0])
    return np.asarray(np.mean([band / np.float32(ground_level(band)) for band in bands], axis=0))


@cache
def _layout(
    ground: bool, extras: tuple[str, ...], bands: int, calibrated: bool
) -> dict[str, Description]:
    # Each description's length, whether its features have mixed units, and its prior weight.
    parts = {
        "object": (bands * sar_object.LENGTH, False, 1.0),
        "shape": (("shape" in extras) * sar_shape.LENGTH, False, 0.0),
        "texture": (("texture" in extras) * bands * sar_texture.LENGTH, True, 0.0),
        "ratios": ((bands - 1) * LEVELS, True, 0.1),
        "level": (calibrated * bands, True, 0.1),
        "signature": (("signature" in extras) * sar_signature.LENGTH, True, 0.0),
        "ground": (int(ground), True, 0.0),
    }
    stops = accumulate(length for length, _, _ in parts.values())
    return {
        name: Description(slice(stop - length, stop), mixed_units, prior)
        for (name, (length, mixed_units, prior)), stop in zip(parts.items(), stops, strict=True)
        if length
    }
