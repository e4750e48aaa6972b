"""Load chip files a batch at a time, and carry on past the ones that are refused."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from sarstream import formats
from sarstream.datasets.found import ChipFile, Omission
from sarstream.errors import BadInput, Conflict, SarstreamError, TooLarge
from sarstream.formats import Chip, ChipReader
from sarstream.limits import MIB
from sarstream.records import Scale, Upload, upload

T = TypeVar("T")
BATCH_CHIPS = 256
BATCH_BYTES = 16 * MIB


def load(
    files: Iterable[ChipFile],
    failed: list[Omission],
    scale: Scale | None = None,
    band: str | None = None,
    bands: Callable[[], Sequence[str] | None] = tuple,
) -> Iterator[Upload]:
    """Read each file when it is needed. A stack gives one upload for each slice.

    An upload's name is the file's path, followed by [index] for a slice. `bands` gives the
    model's bands. If it gives None, an array whose reading depends on them is left whole.
    """
    for file in files:
        name = file.name or str(file.path)
        try:
            data = formats.read_file(file.path)
        except SarstreamError as error:
            failed.append((name, str(error)))
            continue
        known = bands() if formats.depends_on_bands(data) else ()
        one_chip = file.name or file.origin or known is None
        parts = [data] if one_chip else formats.split(data, bands=known or (), band=band)
        for index, part in enumerate(parts):
            yield upload(
                part,
                name if part is data else f"{name}[{index}]",
                file.label,
                file.scale or scale,
                band=file.band or band,
                meta=dict(file.meta),
            )


def mixed(streams: Sequence[tuple[Iterator[T], int]]) -> Iterator[T]:
    """Merge streams of about these lengths, so that each starts at once and is spread evenly."""
    turns = sorted((k / n, index) for index, (_, n) in enumerate(streams) for k in range(n))
    for _, index in turns:
        yield from islice(streams[index][0], 1)
    for stream, _ in streams:
        yield from stream


def in_batches(uploads: Iterable[Upload]) -> Iterator[list[Upload]]:
    """Yield lists of uploads that fit in one request."""
    batch: list[Upload] = []
    total = 0
    for chip in uploads:
        # An array that the service may split goes alone, so that it moves no other's position.
        size = formats.size_in_bytes(chip["data"])
        size += BATCH_BYTES * formats.depends_on_bands(chip["data"])
        total += size
        if batch and (len(batch) == BATCH_CHIPS or total > BATCH_BYTES):
            yield batch
            batch, total = [], size
        batch.append(chip)
    if batch:
        yield batch


def read_each(
    uploads: Iterable[Upload], failed: list[Omission], reader: ChipReader
) -> Iterator[tuple[Upload, Chip]]:
    """Read chips in this process. Those that are refused are added to `failed`."""
    for chip in uploads:
        try:
            yield chip, reader.read(chip)
        except SarstreamError as error:
            failed.append((chip["name"], str(error)))


def request_each(
    uploads: Iterable[Upload], failed: list[Omission], request: Callable[[list[Upload]], T]
) -> Iterator[tuple[list[Upload], T]]:
    """Send chips to the service in batches, and yield each accepted batch with its answer.

    The service refuses a whole request for one bad chip. That chip is added to `failed`, and the
    rest are sent again in two halves, so that many bad files cost n log n and not n².
    """
    for batch in in_batches(uploads):
        try:
            answer = request(batch)
        except (BadInput, Conflict, TooLarge) as error:
            refused = _refused_chips(batch, error)
            failed += [(batch[position]["name"], why) for position, why in sorted(refused.items())]
            rest = [chip for position, chip in enumerate(batch) if position not in refused]
            for half in (rest[: len(rest) // 2], rest[len(rest) // 2 :]):
                yield from request_each(half, failed, request)
        else:
            yield batch, answer


def _refused_chips(batch: list[Upload], error: SarstreamError) -> dict[int, str]:
    """Map the positions of the chips at fault to the causes. Raise an error that no chip caused."""
    position = error.extra.get("position")
    if position is None:
        if not isinstance(error, TooLarge):
            raise error
        return {0: str(error)} if len(batch) == 1 else {}
    if len(batch) == 1:
        return {0: str(error).split("(chip 0): ", 1)[-1]}
    others = {
        conflict["position"]: f"The same bytes are sample {conflict['id']}, labelled "
        f"{conflict['label']!r}. Relabel or delete that sample to change it."
        for conflict in error.extra.get("conflicts", ())
        if conflict["id"] is not None
    }
    return others | {position: str(error).split(f"(chip {position}): ", 1)[-1]}
