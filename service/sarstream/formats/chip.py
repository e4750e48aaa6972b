"""The one way in for a chip. Whatever the features see has passed the checks here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import arrays
from sarstream.formats.bands import select
from sarstream.formats.pixels import thinned, to_pixels
from sarstream.formats.raster import Array, Raster
from sarstream.formats.registry import read_raster
from sarstream.formats.scale import STATE_THE_SCALE
from sarstream.formats.spacing import Spacing, check_spacing
from sarstream.records import SampleFile, Scale, Upload

_SCALES = (None, *get_args(Scale))


@dataclass(frozen=True, slots=True)
class Chip:
    """One checked image, as `read_chip` returns it.

    Attributes
    ----------
    pixels : ndarray of shape (H, W), (H, W, B) or (H, W, 3)
        Finite and nonnegative values, as uint8 or float32. The array may be read-only. A radar
        chip holds amplitudes at the file's own level. The last axis holds `bands`, or an optical
        image's three colours.
    radar : bool
        Whether it was read as a radar chip.
    label : str or None
        The class that the file's own header names.
    spacing : (float, float) or None
        The metres between rows and between columns, if it is a radar chip that states them.
    scale : "amplitude", "intensity", "db" or None
        The scale that the sender or the file's tags stated for it. It is None where the format
        fixes the scale.
    bands : tuple of str
        The bands that it was read with, in the order of the last axis.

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
    bands: tuple[str, ...] = ()


def decode(
    data: bytes | Array,
    scale: Scale | None = None,
    *,
    radar: bool = True,
    band: str | int | None = None,
    bands: Sequence[str] = (),
) -> Chip:
    """Read a file's bytes or an array. Raises BadInput or TooLarge, without the file's name."""
    reader = ChipReader(radar, bands=tuple(bands))
    return reader.decode(data, scale, None if band is None else str(band))


@dataclass(slots=True)
class ChipReader:
    """Reads the chips for one model, and refuses those that do not suit it."""

    radar: bool
    spacing: Spacing | None = None
    training: bool = False  # If so, the first chip to state one sets `spacing` and `sent_scale`.
    scale: Scale | None = None  # Of the chips that state none.
    bands: tuple[str, ...] = ()
    sent_scale: Scale | None = None  # Intensity or db, if training chips were sent as that.
    turn: bool = True  # Whether a chip whose shadows are known to fall down the rows is turned.

    def read(self, upload: Upload) -> Chip:
        chip = upload["data"]
        if isinstance(chip, Chip):
            self._check_read_alike(chip)
        else:
            chip = self.decode(chip, upload["scale"], upload["band"])
        check_spacing(chip.spacing, self.spacing)
        if self.training:
            self.spacing = self.spacing or chip.spacing
            if self.radar and chip.scale in ("intensity", "db"):
                self.sent_scale = self.sent_scale or chip.scale
        return chip

    def read_stored(self, sample: SampleFile) -> Chip:
        """Read a sample that was once accepted. It is refused only if it lacks the bands."""
        band = None if len(self.bands) > 1 else sample["band"]
        return self.decode(sample["data"], sample["scale"], band, stored=True)

    def read_all(self, uploads: Iterable[Upload]) -> Iterator[Chip]:
        """Read one chip at a time, to bound memory. An error names the chip and its position."""
        for position, upload in enumerate(uploads):
            try:
                yield self.read(upload)
            except SarstreamError as error:
                raise error.about(upload["name"], position) from None

    def decode(
        self, data: bytes | Array, scale: Scale | None, band: str | None, *, stored: bool = False
    ) -> Chip:
        """Read a file's bytes or an array, given the scale and the band that its sender stated."""
        if scale not in _SCALES:
            raise BadInput(f"There is no scale {scale!r}. Choose amplitude, intensity or db.")
        radar, bands = self.radar, self.bands
        raster = read_raster(data, radar) if isinstance(data, bytes) else arrays.read(data)
        if raster.is_array:
            raster = arrays.as_image(raster, bands, band, radar=radar, stored=stored)
        db = scale == "db" or (scale is None and "db" in raster.scales)
        raster = raster if radar else thinned(raster)
        raster = select(raster, bands, band, radar=radar, db=db, stored=stored)
        if raster.is_amplitude or raster.values.dtype.kind == "c":
            stated: Scale | None = None
            scale = "amplitude"
        else:
            stated = scale or (_tagged_scale(raster) if raster.scales else None)
            scale = stated or self.scale or self._default_scale(raster, stored)
        pixels = to_pixels(raster, scale, radar=radar, checked=not stored)
        if raster.shadows_down and self.turn:
            pixels = pixels[::-1, ::-1].copy()
        # Optical features resample every image, so only a radar chip's spacing matters.
        return Chip(pixels, radar, raster.label, raster.spacing if radar else None, stated, bands)

    def _default_scale(self, raster: Raster, stored: bool) -> Scale | None:
        """Return amplitude, or None for amplitude that the pixels must not contradict."""
        # "B" is uint8, and "?" is bool.
        if stored or not self.radar or raster.values.dtype.char in "B?":
            return "amplitude"
        if raster.needs_scale:
            raise BadInput(
                "It is a floating-point TIFF that states no scale, and such files hold each of the "
                f"three. {STATE_THE_SCALE} To state it once, start the service with --scale."
            )
        if self.sent_scale:
            raise BadInput(
                f"It states no scale, and the samples were sent as {self.sent_scale}. "
                + STATE_THE_SCALE
            )
        return None

    def _check_read_alike(self, chip: Chip) -> None:
        for name, was, needed in (
            ("radar", chip.radar, self.radar),
            ("bands", chip.bands, self.bands),
        ):
            if was != needed:
                raise BadInput(
                    f"It was read with {name}={was}, but this preset needs {name}={needed}. "
                    "Read it again, or pass the file itself."
                )


def _tagged_scale(raster: Raster) -> Scale | None:
    if len(set(raster.scales)) > 1:
        stated = ", ".join(scale or "none" for scale in raster.scales)
        raise BadInput(f"Its bands state different scales ({stated}). Save them in one scale.")
    return raster.scales[0]
