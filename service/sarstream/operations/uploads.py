"""The limits that a request's chips must meet together. `formats` checks each chip."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import islice
from typing import TypeVar

from sarstream import formats
from sarstream.errors import BadInput, TooLarge
from sarstream.formats import ChipReader
from sarstream.limits import MAX_CHIPS, MAX_META_KEYS, MAX_REQUEST_PIXELS
from sarstream.operations.threads import ONE_AT_A_TIME
from sarstream.records import Upload

T = TypeVar("T")
R = TypeVar("R")
_SMALL_CHIPS, _SMALL_BYTES, _SMALL_PIXELS = 4, 2**18, 2**19
_CHUNK_CHIPS, _CHUNK_PIXELS = 256, 2**21


def check_count(chips: int) -> None:
    if chips > MAX_CHIPS:
        raise TooLarge(f"The request holds over {MAX_CHIPS:,} chips. Send them in several.")


def check_meta_count(meta: Mapping[str, str]) -> None:
    if len(meta) > MAX_META_KEYS:
        raise BadInput(f"The metadata has over {MAX_META_KEYS} keys. Leave some out.")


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


def is_small(uploads: Sequence[Upload]) -> bool:
    """Tell whether reading the chips is about as quick as handing them to a thread."""
    if len(uploads) > _SMALL_CHIPS:
        return False
    size = pixels = 0
    for upload in uploads:
        if (size := size + formats.size_in_bytes(upload["data"])) > _SMALL_BYTES:
            return False
        pixels += formats.count_pixels(upload["data"])
    return pixels <= _SMALL_PIXELS


async def in_chunks(
    work: Callable[[Iterator[T]], list[R]],
    items: Iterator[T],
    uploads: Sequence[Upload],
    reader: ChipReader,
    threads: Executor,
) -> list[R]:
    """Run `work` on one chunk of `items` after another. Taking an item decodes its upload.

    So a request never holds all of its pixels at once. And each chunk joins the back of the
    threads' queue, so requests take turns, however large they are.
    """
    run, results = asyncio.get_running_loop().run_in_executor, []
    for chips, pixels in _chunks(await _count_pixels(uploads, reader, threads)):
        thread = ONE_AT_A_TIME if pixels > _CHUNK_PIXELS else threads
        results += await run(thread, work, islice(items, chips))
    return results


async def _count_pixels(
    uploads: Sequence[Upload], reader: ChipReader, threads: Executor
) -> list[int]:
    """Return each chip's size, from its header. Refuse too many pixels before any is decoded."""
    run = asyncio.get_running_loop().run_in_executor
    # A larger photograph is shrunk, and a larger radar chip gets an error of its own.
    largest = formats.MAX_SIDE**2 * (max(len(reader.bands), 1) if reader.radar else 3)
    counts: list[int] = []
    total = 0
    for start in range(0, len(uploads), _CHUNK_CHIPS):
        files = [upload["data"] for upload in uploads[start : start + _CHUNK_CHIPS]]
        counts += await run(threads, list, map(formats.count_pixels, files))
        total += sum(min(count, largest) for count in counts[start:])
        if total > MAX_REQUEST_PIXELS:
            raise TooLarge(
                f"The request holds over {MAX_REQUEST_PIXELS:,} pixels. Send it in parts."
            )
    return counts


def _chunks(counts: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield the number of chips and of pixels in each chunk. A large chip is a chunk by itself."""
    chips = pixels = 0
    for count in counts:
        if chips == _CHUNK_CHIPS or (chips and pixels + count > _CHUNK_PIXELS):
            yield chips, pixels
            chips = pixels = 0
        chips, pixels = chips + 1, pixels + count
    yield chips, pixels
