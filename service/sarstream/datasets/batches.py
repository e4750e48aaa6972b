"""Read found chips a batch at a time, and go on past the ones that are refused."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from sarstream import formats
from sarstream.datasets.folders import Entry, Omission
from sarstream.errors import BadInput, Conflict, SarstreamError, TooLarge
from sarstream.formats import Chip, Scale
from sarstream.limits import MAX_BODY_BYTES, MIB
from sarstream.spacing import check_spacing

T = TypeVar("T")
BATCH_CHIPS = 256
BATCH_BYTES = 16 * MIB


class Loaded(NamedTuple):
    name: str  # the path, with [index] after it for a slice of a stack
    data: bytes
    label: str | None
    scale: Scale | None


def batches(
    entries: Iterable[Entry], failed: list[Omission], scale: Scale | None = None
) -> Iterator[list[Loaded]]:
    """Read files as they are needed, with each slice of a stack as a chip."""
    return regroup(_load(entries, failed, scale))


def regroup(chips: Iterable[Loaded]) -> Iterator[list[Loaded]]:
    """Yield lists of chips that share a scale and suit one request."""
    batch: list[Loaded] = []
    held = 0
    for chip in chips:
        held += len(chip.data)
        full = len(batch) == BATCH_CHIPS or held > BATCH_BYTES
        if batch and (full or chip.scale != batch[0].scale):
            yield batch
            batch, held = [], len(chip.data)
        batch.append(chip)
    if batch:
        yield batch


def decoded(
    batch: Iterable[Loaded],
    failed: list[Omission],
    *,
    radar: bool,
    spacing: Sequence[float] | None = None,
) -> Iterator[tuple[Loaded, Chip]]:
    """Decode here, without a service."""
    for chip in batch:
        try:
            read = formats.decode(chip.data, chip.scale, radar=radar)
            check_spacing(read.spacing if radar else None, spacing)
            yield chip, read
        except SarstreamError as error:
            failed.append((chip.name, str(error)))


def answered(
    batch: list[Loaded], failed: list[Omission], ask: Callable[[list[Loaded]], T]
) -> Iterator[tuple[list[Loaded], T]]:
    """Ask the service about a batch. It refuses a request whole, so ask again without the culprit.

    What is left goes in halves, so that a folder full of bad files costs n log n, not n².
    """
    if not batch:
        return
    try:
        answer = ask(batch)
    except (BadInput, Conflict, TooLarge) as error:
        culprits = _culprits(batch, error)
        failed += [(batch[position].name, why) for position, why in sorted(culprits.items())]
        rest = [chip for position, chip in enumerate(batch) if position not in culprits]
        for half in (rest[: len(rest) // 2], rest[len(rest) // 2 :]):
            yield from answered(half, failed, ask)
    else:
        yield batch, answer


def _culprits(batch: list[Loaded], error: SarstreamError) -> dict[int, str]:
    """Return the chips at fault, with why. An error that no chip caused is raised again."""
    position = error.extra.get("position")
    if position is None:
        if not isinstance(error, TooLarge):
            raise error
        return {0: str(error)} if len(batch) == 1 else {}
    others = {
        conflict["position"]: f"The same bytes are sample {conflict['id']}, labelled "
        f"{conflict['label']!r}. Relabel or delete that sample to change it."
        for conflict in error.extra.get("conflicts", ())
        if conflict["id"] is not None
    }
    return others | {position: str(error).split(f"(chip {position}): ", 1)[-1]}


def _load(
    entries: Iterable[Entry], failed: list[Omission], scale: Scale | None
) -> Iterator[Loaded]:
    for entry in entries:
        try:
            if entry.path.stat().st_size > MAX_BODY_BYTES and entry.path.suffix.lower() != ".npy":
                failed.append((entry.path, "It is a whole scene, not a chip. Cut out each object."))
                continue
            data = entry.path.read_bytes()
        except OSError as error:
            failed.append((entry.path, f"It cannot be read: {error.strerror}."))
            continue
        for index, part in enumerate(formats.split(data)):
            name = str(entry.path) if part is data else f"{entry.path}[{index}]"
            yield Loaded(name, part, entry.label, entry.scale or scale)
