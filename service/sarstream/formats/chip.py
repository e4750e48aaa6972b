"""The one way in for a chip. Whatever the features see has passed the checks here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import arrays
from sarstream.formats.pixels import to_pixels
from sarstream.formats.raster import Array
from sarstream.formats.registry import read_raster
from sarstream.formats.spacing import Spacing, check_spacing
from sarstream.records import Scale, Upload

_SCALES = (None, *get_args(Scale))


@dataclass(frozen=True, slots=True)
class Chip:
    """One checked image, as `read_chip` returns it.

    Attributes
    ----------
    pixels : ndarray of shape (H, W) or (H, W, 3)
        Finite and nonnegative values, as uint8 or float32. The array may be read-only. A radar
        chip holds amplitudes, and only an optical image can have three colour channels.
    radar : bool
        Whether it was read as a radar chip.
    label : str or None
        The class that the file's own header names.
    spacing : (float, float) or None
        The metres between rows and between columns, if it is a radar chip that states them.
    scale : "amplitude", "intensity", "db" or None
        The scale that the sender or the file's tags stated for it.

    Examples
    --------
    >>> from sarstream import read_chip
    >>> chip = read_chip([[4, 9, 16, 25]] * 4, scale="intensity")
    >>> chip.pixels[0].tolist(), chip.spacing
    ([2.0, 3.0, 4.0, 5.0], None)
    """

    pixels: Array
    radar: bool
    label: str | None = None
    spacing: tuple[float, float] | None = None
    scale: Scale | None = None


def decode(data: bytes | Array, scale: Scale | None = None, *, radar: bool = True) -> Chip:
    """Read a file's bytes or an array. Raises BadInput or TooLarge, without the file's name."""
    if scale not in _SCALES:
        raise BadInput(f"There is no scale {scale!r}. Choose amplitude, intensity or db.")
    raster = read_raster(data, radar) if isinstance(data, bytes) else arrays.read(data, radar)
    # Optical features resample every image, so only a radar chip's spacing matters.
    spacing = raster.spacing if radar else None
    return Chip(to_pixels(raster, scale, radar), radar, raster.label, spacing)


@dataclass(slots=True)
class ChipReader:
    """Reads the chips for one model, and refuses those that do not suit it."""

    radar: bool
    spacing: Spacing | None = None
    training: bool = False  # If so, the first chip that states a spacing sets it for the rest.
    scale: Scale | None = None  # Of the chips that state none.
    bands: tuple[str, ...] = ()
    sent_scale: Scale | None = None  # Intensity or db, if training chips were sent as that.

    def read(self, upload: Upload) -> Chip:
        chip = upload["data"]
        if not isinstance(chip, Chip):
            chip = decode(chip, upload["scale"], radar=self.radar)
        elif chip.radar != self.radar:
            raise BadInput(
                f"It was read with radar={chip.radar}, but this preset needs radar={self.radar}. "
                "Read it again, or pass the file itself."
            )
        check_spacing(chip.spacing, self.spacing)
        if self.training:
            self.spacing = self.spacing or chip.spacing
        return chip

    def read_all(self, uploads: Iterable[Upload]) -> Iterator[Chip]:
        """Read one chip at a time, to bound memory. An error names the chip and its position."""
        for position, upload in enumerate(uploads):
            try:
                yield self.read(upload)
            except SarstreamError as error:
                raise error.about(upload["name"], position) from None
