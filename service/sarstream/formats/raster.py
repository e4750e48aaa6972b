"""What every reader returns, and the limits that it checks before it allocates."""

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
MAX_BANDS = 16


@dataclass(slots=True)
class Raster:
    """A file's numbers as they are stored, and what the file says about them."""

    values: Array  # H×W, or H×W×C for bands, real and imaginary parts, RGB or RGBA.
    is_array: bool = False  # If so, the format does not state the axes, and they may be others.
    is_colour: bool = True  # Whether three or more bands may be a picture's red, green and blue.
    names: tuple[str, ...] = ()  # Of each band, if the file names any.
    scales: tuple[Scale | None, ...] = ()  # Of each band, if the file has tags.
    is_amplitude: bool = False  # True if the format allows no other scale.
    needs_scale: bool = False  # True if such files hold each scale about as often.
    missing: Array | None = None  # True where the file marks no-data: H×W×C, or H×W×1 for all.
    shadows_down: bool = False  # True if the format has the radar look down the rows.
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


def check_length(data: bytes, needed: int) -> None:
    """Refuse a file that ends before its header says it does."""
    if len(data) < needed:
        raise BadInput(
            f"The file is truncated: it has {len(data):,} of {needed:,} bytes. "
            "Copy or save it again."
        )
