"""List, view, relabel and delete stored samples."""

from sarstream import formats
from sarstream.labels import clean_label
from sarstream.operations.threads import in_thread
from sarstream.operations.watcher import VersionWatcher
from sarstream.records import FilePage, Sample, SampleFile, SamplePage
from sarstream.store import Database, samples
from sarstream.store.samples import Edited, SampleFilter

__all__ = ["SampleFilter", "SampleOperations"]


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
    def page_of_files(self, cursor: int) -> FilePage:
        with self._database.read() as connection:
            found = samples.page_of_files(connection, cursor)
        return {"samples": found, "next": found[-1]["id"] if found else None}

    @in_thread
    def get(self, id: int) -> Sample:
        with self._database.read() as connection:
            return samples.get(connection, id)

    def file(self, id: int) -> SampleFile:
        with self._database.read() as connection:
            samples.get(connection, id)  # It raises NotFound.
            [found] = samples.with_files(connection, SampleFilter(ids=[id]))
        return found

    def image(self, id: int) -> bytes:
        """Return a sample as a PNG for people to look at."""
        sample, radar = self.file(id), self._watcher.preset.radar
        chip = formats.decode(sample["data"], sample["scale"], radar=radar)
        return formats.preview(chip.pixels, radar=radar)

    @in_thread
    def relabel(self, which: SampleFilter, label: str) -> Edited:
        with self._database.write() as connection:
            return samples.relabel(connection, which, clean_label(label))

    @in_thread
    def delete(self, which: SampleFilter) -> Edited:
        with self._database.write() as connection:
            edited = samples.remove(connection, which)
        self._database.purge_deleted()
        return edited
