"""Chips as a transport hands them over, and the checks that a whole request passes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sarstream import formats
from sarstream.errors import BadInput, SarstreamError, TooLarge
from sarstream.formats import Chip, Scale
from sarstream.limits import MAX_CHIPS, MAX_REQUEST_PIXELS
from sarstream.spacing import check_spacing

_LIGHT_CHIPS, _LIGHT_BYTES = 4, 2**18


class Upload(NamedTuple):
    data: bytes
    name: str | None = None
    label: str | None = None


def check_count(chips: int) -> None:
    if chips > MAX_CHIPS:
        raise TooLarge(f"The request holds over {MAX_CHIPS:,} chips. Send them in several.")


def unstack(files: Iterable[Upload]) -> list[Upload]:
    """Return one upload a chip, with each slice of a stack as a file of its own."""
    uploads: list[Upload] = []
    for file in files:
        slices = formats.split(file.data)
        check_count(len(uploads) + len(slices))
        uploads += [Upload(data, file.name, file.label) for data in slices]
    if not uploads:
        raise BadInput(
            "The request holds no chips. Send a file as the body, or as the field `files`."
        )
    return uploads


def decode(
    uploads: Sequence[Upload],
    scale: Scale | None,
    *,
    radar: bool,
    spacing: Sequence[float] | None = None,
) -> Iterator[Chip]:
    """Decode one chip at a time, so that a request never holds all of its pixels at once."""
    pixels = 0
    for position, upload in enumerate(uploads):
        try:
            chip = formats.decode(upload.data, scale, radar=radar)
            if radar:
                check_spacing(chip.spacing, spacing)
        except SarstreamError as error:
            raise error.about(upload.name, position) from None
        pixels += chip.pixels.size
        if pixels > MAX_REQUEST_PIXELS:
            raise TooLarge(
                f"The request holds over {MAX_REQUEST_PIXELS:,} pixels. Send it in parts."
            )
        yield chip


def is_light(uploads: Sequence[Upload], *, radar: bool) -> bool:
    """Whether the work is shorter than handing it to a thread. Optical features never are."""
    return (
        radar and len(uploads) <= _LIGHT_CHIPS and sum(len(u.data) for u in uploads) <= _LIGHT_BYTES
    )
