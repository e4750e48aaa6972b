"""The forms in which users hand over chips: paths, bytes, arrays, and stacks of chips."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from sarstream.errors import BadInput, SarstreamError, TooLarge
from sarstream.formats import arrays, npy
from sarstream.formats.chip import Chip, decode
from sarstream.formats.raster import Array
from sarstream.limits import MAX_BODY_BYTES
from sarstream.records import Scale, Upload, upload

T = TypeVar("T")
Source = str | PathLike[str] | bytes | Array | Chip


def read_chip(
    source: str | PathLike[str] | bytes | Array, scale: Scale | None = None, *, radar: bool = True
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

    Returns
    -------
    Chip
        Its `pixels` are finite and nonnegative. For radar, they are amplitudes of shape (H, W).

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
    return decode(_load(source), scale, radar=radar)


def read_file(path: Path) -> bytes:
    """Return the bytes of a chip's file. Only a .npy stack may be larger than a request."""
    try:
        if path.stat().st_size > MAX_BODY_BYTES and path.suffix.lower() != ".npy":
            raise TooLarge("It is a whole scene, not a chip. Cut out each object.")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"It cannot be read: {error.strerror}.") from error


def split(data: bytes | Array) -> Sequence[bytes | Array]:
    """Return the chips in a file or an array: the slices of a stack, or else `[data]`.

    Nothing is copied, so a caller can refuse a stack by its length at no cost.
    """
    if isinstance(data, bytes) and not data.startswith(npy.MAGIC):
        return [data]
    try:
        values = npy.as_array(data) if isinstance(data, bytes) else data
    except (BadInput, ValueError):
        return [data]  # Decoding it will name the cause.
    if arrays.is_stack(values.shape) and values.size:
        return cast(Sequence[Array], values)
    return [data]


def as_file(data: bytes | Array) -> bytes:
    """Return a chip as a file, to store or to send. An array becomes a .npy file."""
    return data if isinstance(data, bytes) else npy.to_npy(data)


def size_in_bytes(data: bytes | Array) -> int:
    return len(data) if isinstance(data, bytes) else data.nbytes


def as_list(chips: Iterable[T]) -> list[T]:
    """Refuse a single chip, whose rows or bytes would otherwise be taken for chips."""
    is_one_image = (
        isinstance(chips, np.ndarray)
        and chips.dtype.kind in "buifc"
        and chips.ndim <= 3
        and not arrays.is_stack(chips.shape)
    )
    if is_one_image or isinstance(chips, str | PathLike | bytes | bytearray | Chip):
        raise BadInput("`chips` is one chip. Put it in a list.")
    return list(chips)


def to_uploads(sources: Iterable[Source], scale: Scale | None) -> list[Upload]:
    """Return one upload for each chip in a Python call. A stack gives one for each slice.

    An array is amplitude unless `scale` says otherwise, since it may be the `pixels` of a chip
    that was already read.
    """
    uploads: list[Upload] = []
    for source in as_list(sources):
        name = str(source) if isinstance(source, str | PathLike) else None
        if isinstance(source, Chip):
            uploads.append(upload(source))
            continue
        try:
            data = _load(source)
        except SarstreamError as error:
            raise error.about(name, len(uploads)) from None
        stated = scale if isinstance(data, bytes) else scale or "amplitude"
        uploads += [upload(part, name, scale=stated) for part in split(data)]
    return uploads


def _load(source: str | PathLike[str] | bytes | Array) -> bytes | Array:
    if isinstance(source, str | PathLike):
        return read_file(Path(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    return arrays.from_python(source)
