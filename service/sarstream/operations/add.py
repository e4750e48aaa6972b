"""Add samples. Requests that arrive during a commit share the next one."""

import asyncio
import hashlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import Chip, ChipReader, as_file, size_in_bytes
from sarstream.labels import clean_label
from sarstream.limits import MAX_META_KEY_LENGTH, MAX_TEXT_LENGTH, MIB
from sarstream.logs import log_operation
from sarstream.operations.batching import Batcher
from sarstream.operations.threads import ONE_AT_A_TIME
from sarstream.operations.uploads import check_meta_count, in_chunks, is_small
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import KeyKind, Role, Upload
from sarstream.store import Database
from sarstream.store.append import AddRequest, Appended, NewSample, append
from sarstream.times import parse_time

_CLOCK_SKEW_SECONDS = 300
_LARGE_BYTES = 4 * MIB


class SampleWriter:
    def __init__(self, database: Database, watcher: VersionWatcher, compute: Executor) -> None:
        self._database, self._watcher, self._compute = database, watcher, compute
        writer = ThreadPoolExecutor(1)
        self._commits: Batcher[AddRequest, Appended] = Batcher(
            lambda requests: asyncio.wrap_future(writer.submit(self._commit, requests))
        )

    async def add(
        self, key: KeyKind | None, uploads: Sequence[Upload], role: Role, *, kept: bool = False
    ) -> Appended:
        """Store all of the chips or none, and return once they are on disk."""
        loop, reader = asyncio.get_running_loop(), self._watcher.reader
        if is_small(uploads):
            samples = list(_check(uploads, reader, role))
        else:
            arrays = [upload for upload in uploads if not isinstance(upload["data"], bytes)]
            if sum(size_in_bytes(upload["data"]) for upload in arrays) > _LARGE_BYTES:
                await loop.run_in_executor(ONE_AT_A_TIME, _turn_into_files, arrays)
            checked = _check(uploads, reader, role)
            samples = await in_chunks(list, checked, uploads, reader, self._compute)
        return await self._commits.submit(AddRequest(samples, role, key, kept))

    def _commit(self, requests: list[AddRequest]) -> Sequence[Appended | Exception]:
        with self._database.write() as connection:
            outcomes = append(connection, requests)
        for outcome in outcomes:
            if isinstance(outcome, Appended):
                log_operation(outcome.done.operation)
        return outcomes


def _turn_into_files(uploads: Sequence[Upload]) -> None:
    """Replace arrays with the files that will be stored, so that a request holds one copy."""
    for upload in uploads:
        upload["data"] = as_file(upload["data"])


def _check(uploads: Sequence[Upload], reader: ChipReader, role: Role) -> Iterator[NewSample]:
    for position, upload in enumerate(uploads):
        try:
            yield _new_sample(upload, reader.read(upload), role)
        except SarstreamError as error:
            raise error.about(upload["name"], position) from None


def _new_sample(upload: Upload, chip: Chip, role: Role) -> NewSample:
    _check_details(upload)
    file = as_file(upload["data"])
    return {
        **upload,
        "label": _label(upload, chip, role),
        "data": file,
        "sha256": hashlib.sha256(file).digest(),
        "spacing": chip.spacing,
        "read_as": chip.scale,
        "arrived": None if upload["arrived"] is None else _past_time(upload["arrived"]),
    }


def _label(upload: Upload, chip: Chip, role: Role) -> str | None:
    if role == "pool":
        if upload["label"] is not None:
            raise BadInput("It has a label, which the pool does not keep. Send it to /samples.")
        return None
    label = chip.label if upload["label"] is None else upload["label"]
    if label is None:
        raise BadInput("It has no label. Add `label` to the form, the query or the chip.")
    return clean_label(label)


def _check_details(upload: Upload) -> None:
    check_meta_count(meta := upload["meta"])
    for key, value in meta.items():
        if not 0 < len(key) <= MAX_META_KEY_LENGTH or not key.isprintable():
            raise BadInput(
                f"The metadata key {key[:80]!r} is not 1 to {MAX_META_KEY_LENGTH} printable "
                "characters. Rename it."
            )
        _check_text(f"meta.{key}", value)
    _check_text("name", upload["name"])
    _check_text("source", upload["source"])
    _check_text("band", upload["band"])


def _check_text(what: str, text: str | None) -> None:
    if text and (len(text) > MAX_TEXT_LENGTH or "\0" in text):
        raise BadInput(f"Its {what} holds NUL or over {MAX_TEXT_LENGTH} characters. Change it.")


def _past_time(text: str) -> float:
    seconds = parse_time(text).timestamp()
    if not 0 < seconds <= time.time() + _CLOCK_SKEW_SECONDS:
        raise BadInput(f"It cannot have arrived at {text}. Give a time between 1970 and now.")
    return seconds
