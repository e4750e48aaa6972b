"""What every reader returns, and the limits that it checks before it allocates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from sarstream.errors import BadInput, TooLarge
from sarstream.records import Scale

Array = NDArray[Any]

MIN_SIDE = 4
MAX_SIDE = 1024  # A larger radar chip is refused, and a larger photograph is shrunk.
MAX_PIXELS = 50_000_000  # In a photograph.
MAX_DECODED_BYTES = 150_000_000
MAX_ASPECT = 100


@dataclass(slots=True)
class Raster:
    """A file's numbers as they are stored, and what the file says about them."""

    values: Array  # H×W, or H×W×C for grey, real and imaginary parts, RGB or RGBA.
    scale: Scale | None = None  # What the file's metadata says.
    scale_is_fixed: bool = False  # True if the format allows no other scale.
    missing: Array | None = None  # H×W, true where the file marks no-data.
    spacing: tuple[float, float] | None = None
    label: str | None = None


def check_size(rows: int, columns: int, radar: bool, pixel_bytes: int = 1) -> None:
    """Refuse an image by the size that its header claims."""
    if rows < MIN_SIDE or columns < MIN_SIDE:
        raise BadInput(
            f"The image is {rows}×{columns} pixels, too small to show an object. "
            f"Send at least {MIN_SIDE}×{MIN_SIDE}."
        )
    if radar and (rows > MAX_SIDE or columns > MAX_SIDE):
        raise TooLarge(
            f"The image is {rows}×{columns} pixels: a whole scene, not a chip. "
            f"Cut out each object, at most {MAX_SIDE} pixels a side."
        )
    most = min(MAX_PIXELS, MAX_DECODED_BYTES // max(pixel_bytes, 1))
    if rows * columns > most:
        raise TooLarge(
            f"The image is {rows}×{columns} pixels: a whole scene, not a chip. "
            f"Crop or shrink it to at most {most:,} pixels."
        )
    if max(rows, columns) > MAX_ASPECT * min(rows, columns):
        raise BadInput(
            f"The image is {rows}×{columns} pixels: a strip, not a chip. "
            f"Crop it, so that no side is over {MAX_ASPECT} times the other."
        )


def check_shape(shape: Sequence[int], item_bytes: int, radar: bool) -> None:
    """Refuse an array that is not one image of a size within the limits."""
    if len(shape) != 2 and not (len(shape) == 3 and 1 <= shape[2] <= 4):
        raise BadInput(
            f"The array's shape is {tuple(shape)}, which is not one image. "
            "Save H×W, or H×W×3 for colour; a stack goes in a .npy file, as N×H×W."
        )
    check_size(shape[0], shape[1], radar, item_bytes * math.prod(shape[2:]))


def check_length(data: bytes, needed: int) -> None:
    """Refuse a file that ends before its header says it does."""
    if len(data) < needed:
        raise BadInput(
            f"The file is truncated: it has {len(data):,} of {needed:,} bytes. "
            "Copy or save it again."
        )
