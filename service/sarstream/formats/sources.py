"""The forms in which users hand over chips: paths, bytes, arrays, and stacks of chips."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from sarstream.errors import BadInput, SarstreamError, TooLarge
from sarstream.formats import arrays, npy, shapes
from sarstream.formats.chip import Chip, decode
from sarstream.formats.raster import MAX_BANDS, Array
from sarstream.formats.registry import count_file_pixels
from sarstream.limits import MAX_BODY_BYTES
from sarstream.records import Scale, Upload, upload

T = TypeVar("T")
Source = str | PathLike[str] | bytes | Array | Chip


def read_chip(
    source: str | PathLike[str] | bytes | Array,
    scale: Scale | None = None,
    *,
    radar: bool = True,
    band: str | int | None = None,
    bands: Sequence[str] = (),
) -> Chip:
    """Read and check one chip, exactly as the service does.

    Parameters
    ----------
    source : path, bytes, or array of shape (H, W) or (H, W, C)
        A file in any format of docs/files.md, its bytes, or the pixels themselves.
    scale : "amplitude", "intensity", "db" or None, default=None
        What the pixels measure, if the file does not say.
    radar : bool, default=True
        False reads an optical or infrared image, and keeps its colour.
    band : str, int or None, default=None
        The one band to take, by name or by number from 1.
    bands : sequence of str, default=()
        The bands of a model that uses several, such as ("VH", "VV").

    Returns
    -------
    Chip
        Its `pixels` are finite and nonnegative. For radar, they are amplitudes of shape (H, W),
        or (H, W, B) with `bands`.

    Raises
    ------
    BadInput, TooLarge
        If the source is not one usable chip. The message names the cause.

    Examples
    --------
    >>> from sarstream import read_chip, simulate
    >>> images, _ = simulate(1, size=64)
    >>> read_chip(images[0]).pixels.shape
    (64, 64)
    """
    return decode(_load(source), scale, radar=radar, band=band, bands=bands)


def read_file(path: Path) -> bytes:
    """Return the bytes of a chip's file. Only a .npy stack may be larger than a request."""
    try:
        if path.stat().st_size > MAX_BODY_BYTES and path.suffix.lower() != ".npy":
            raise TooLarge("It is a whole scene, not a chip. Cut out each object.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"It cannot be read: {error.strerror}.") from error


def split(
    data: bytes | Array, *, bands: Sequence[str] = (), band: str | None = None
) -> Sequence[bytes | Array]:
    """Return the chips in a file or an array: the slices of a stack, or else `[data]`.

    `bands` are the model's, and `band` is the one that the sender chose. A slice has its bands
    last. Nothing is copied, so a caller can refuse a stack by its length at no cost.
    """
    values = _as_array(data)
    with suppress(BadInput):  # Decoding it will name the cause.
        if values is not None and values.size and shapes.is_stack(values.shape, bands, band):
            return cast(Sequence[Array], shapes.bands_last(values, bands, stack=True))
    return [data]


def depends_on_bands(data: bytes | Array) -> bool:
    """Tell whether an array could be a stack for one service, and a chip's bands for another."""
    values = _as_array(data)
    if values is None or values.ndim != 3:
        return False
    return 1 < len(values) <= MAX_BANDS and values.shape[2] > shapes.FEW


def count_pixels(data: bytes | Array | Chip) -> int:
    """Return rows × columns × bands, for a whole stack too, without decoding anything.

    It is 0 for a file whose header cannot be read.
    """
    if isinstance(data, bytes):
        return count_file_pixels(data)
    return data.pixels.size if isinstance(data, Chip) else data.size


def as_file(data: bytes | Array) -> bytes:
    """Return a chip as a file, to store or to send. An array becomes a .npy file."""
    return data if isinstance(data, bytes) else npy.to_npy(data)


def size_in_bytes(data: bytes | Array) -> int:
    return len(data) if isinstance(data, bytes) else data.nbytes


def as_list(chips: Iterable[T], *, bands: Sequence[str] = (), band: str | None = None) -> list[T]:
    """Refuse a single chip, whose rows or bytes would otherwise be taken for chips."""
    is_one_chip = isinstance(chips, str | PathLike | bytes | bytearray | Chip)
    if isinstance(chips, np.ndarray) and chips.dtype.kind in "buifc" and chips.ndim <= 4:
        if shapes.is_stack(chips.shape, bands, band):
            return list(shapes.bands_last(chips, bands, stack=True))
        shapes.check_not_flattened(chips.shape, bands)
        is_one_chip = True
    if is_one_chip:
        raise BadInput("`chips` is one chip. Put it in a list.")
    return list(chips)


def to_uploads(
    sources: Iterable[Source],
    scale: Scale | None,
    *,
    bands: Sequence[str] = (),
    band: str | int | None = None,
) -> list[Upload]:
    """Return one upload for each chip in a Python call. A stack gives one for each slice."""
    band = None if band is None else str(band)
    uploads: list[Upload] = []
    for source in as_list(sources, bands=bands, band=band):
        name = str(source) if isinstance(source, str | PathLike) else None
        if isinstance(source, Chip):
            uploads.append(upload(source))
            continue
        try:
            data = _load(source)
        except SarstreamError as error:
            raise error.about(name, len(uploads)) from None
        parts = split(data, bands=bands, band=band)
        uploads += [upload(part, name, scale=scale, band=band) for part in parts]
    return uploads


def _as_array(data: bytes | Array) -> Array | None:
    if not isinstance(data, bytes):
        return data
    try:
        return npy.as_array(data) if data.startswith(npy.MAGIC) else None
    except (BadInput, ValueError):
        return None


def _load(source: str | PathLike[str] | bytes | Array) -> bytes | Array:
    if isinstance(source, str | PathLike):
        return read_file(Path(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    return arrays.from_python(source)
