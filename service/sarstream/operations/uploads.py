"""The limits that a request's chips must meet together. `formats` checks each chip."""

from collections.abc import Iterable, Iterator, Sequence

from sarstream import formats
from sarstream.errors import BadInput, TooLarge
from sarstream.formats import Chip, ChipReader
from sarstream.limits import MAX_CHIPS, MAX_REQUEST_PIXELS
from sarstream.records import Upload

_SMALL_CHIPS, _SMALL_BYTES = 4, 2**18


def check_count(chips: int) -> None:
    if chips > MAX_CHIPS:
        raise TooLarge(f"The request holds over {MAX_CHIPS:,} chips. Send them in several.")


def split_stacks(files: Iterable[Upload], bands: Sequence[str]) -> list[Upload]:
    """Return one upload for each chip. A stack gives one for each of its slices."""
    uploads: list[Upload] = []
    for file in files:
        slices = formats.split(file["data"], bands=bands, band=file["band"])
        check_count(len(uploads) + len(slices))
        uploads += [{**file, "data": data} for data in slices]
    if not uploads:
        raise BadInput(
            "The request holds no chips. Send a file as the body, or as the field `files`."
        )
    return uploads


def read_chips(uploads: Sequence[Upload], reader: ChipReader) -> Iterator[Chip]:
    """Read one chip at a time, so that a request never holds all of its pixels at once."""
    pixels = 0
    for chip in reader.read_all(uploads):
        pixels += chip.pixels.size
        if pixels > MAX_REQUEST_PIXELS:
            raise TooLarge(
                f"The request holds over {MAX_REQUEST_PIXELS:,} pixels. Send it in parts."
            )
        yield chip


def is_small(uploads: Sequence[Upload], *, radar: bool) -> bool:
    """Tell whether the work is quicker than handing it to a thread. Optical features never are."""
    if not radar or len(uploads) > _SMALL_CHIPS:
        return False
    return sum(formats.size_in_bytes(upload["data"]) for upload in uploads) <= _SMALL_BYTES
