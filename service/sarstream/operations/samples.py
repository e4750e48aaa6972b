"""List, view, relabel and delete stored samples."""

from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from sarstream import formats
from sarstream.errors import Conflict
from sarstream.labels import clean_label
from sarstream.logs import log_operation
from sarstream.operations.threads import in_thread
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import (
    FilePage,
    KeyKind,
    Sample,
    SampleFile,
    SamplePage,
    SampleWithHistory,
    Sources,
)
from sarstream.store import Database, edits, history, samples
from sarstream.store.history import Done
from sarstream.store.samples import SampleFilter, by_id

__all__ = ["Done", "SampleFilter", "SampleOperations"]

MAX_SOURCES = 1000


class SampleOperations:
    """`file` and `image` block. A gallery asks for many at once, so FastAPI's threads run them."""

    def __init__(self, database: Database, watcher: VersionWatcher) -> None:
        self._database, self._watcher = database, watcher

    @in_thread
    def page(
        self, which: SampleFilter, cursor: int | None, limit: int, *, newest_first: bool
    ) -> SamplePage:
        with self._database.read() as connection:
            found = samples.find(
                connection, which, cursor=cursor, limit=limit + 1, newest_first=newest_first
            )
            total = samples.count(connection, which)
        after = found[limit - 1]["id"] if len(found) > limit else None
        return {"samples": found[:limit], "next": after, "total": total}

    @in_thread
    def page_of_files(self, which: SampleFilter, cursor: int) -> FilePage:
        with self._database.read() as connection:
            found = samples.page_of_files(connection, which, cursor)
        return {"samples": found, "next": found[-1]["id"] if found else None}

    @in_thread
    def sources(self) -> Sources:
        with self._database.read() as connection:
            return {"sources": samples.sources(connection, MAX_SOURCES)}

    @in_thread
    def get(self, id: int) -> SampleWithHistory:
        with self._database.read() as connection:
            return {**samples.get(connection, id), "history": history.of_sample(connection, id)}

    def file(self, id: int) -> SampleFile:
        with self._database.read() as connection:
            return samples.file(connection, id)

    def image(self, id: int, band: str | None) -> bytes:
        """Return a sample, or one of its bands, as a PNG for people to look at."""
        sample, reader = self.file(id), self._watcher.reader
        if band is not None and band not in reader.bands:
            sample["band"], reader = band, replace(reader, bands=())
        pixels = reader.read_stored(sample).pixels
        if band in reader.bands:
            pixels = np.atleast_3d(pixels)[..., reader.bands.index(band)]
        return formats.preview(pixels, radar=reader.radar)

    @in_thread
    def relabel(
        self, key: KeyKind | None, which: SampleFilter, label: str, expect: int | None
    ) -> Done:
        with self._database.write() as connection:
            _check_count(connection, which, expect)
            done = edits.relabel(connection, key, which, clean_label(label))
        log_operation(done.operation)
        return done

    @in_thread
    def relabel_one(self, key: KeyKind | None, id: int, label: str) -> tuple[Sample, Done]:
        with self._database.write() as connection:
            done = edits.relabel(connection, key, by_id(id), clean_label(label))
            sample = samples.get(connection, id)
        log_operation(done.operation)
        return sample, done

    @in_thread
    def delete(
        self, key: KeyKind | None, which: SampleFilter, erase: bool, expect: int | None
    ) -> Done:
        with self._database.write() as connection:
            _check_count(connection, which, expect)
            done = edits.remove(connection, key, which, erase)
        return self._deleted(done, erase)

    @in_thread
    def delete_one(self, key: KeyKind | None, id: int, erase: bool) -> tuple[Sample, Done]:
        with self._database.write() as connection:
            sample = samples.get(connection, id)
            done = edits.remove(connection, key, by_id(id), erase)
        return sample, self._deleted(done, erase)

    def _deleted(self, done: Done, erase: bool) -> Done:
        log_operation(done.operation)
        if erase:
            self._database.purge_deleted()
        return done


def _check_count(connection: Connection, which: SampleFilter, expect: int | None) -> None:
    if expect is not None and (found := samples.count(connection, which)) != expect:
        raise Conflict(
            f"{found:,} samples meet the conditions now, and not {expect:,}, so nothing was "
            "changed. Look at them again."
        )
