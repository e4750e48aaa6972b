"""List what was done, undo it, and empty the trash."""

from sarstream.logs import log_operation
from sarstream.operations.threads import in_thread
from sarstream.records import KeyKind, OperationKind, OperationPage, Trash
from sarstream.store import Database, edits, history, trash
from sarstream.store.history import Done


class HistoryOperations:
    def __init__(self, database: Database) -> None:
        self._database = database

    @in_thread
    def page(self, kind: OperationKind | None, cursor: int | None, limit: int) -> OperationPage:
        with self._database.read() as connection:
            found = history.find(connection, kind, cursor, limit + 1)
        after = found[limit - 1]["id"] if len(found) > limit else None
        return {"operations": found[:limit], "next": after}

    @in_thread
    def undo(self, key: KeyKind | None, id: int) -> tuple[Done, int]:
        """Also return the number of samples that were left alone."""
        with self._database.write() as connection:
            done, skipped = edits.undo(connection, key, id)
        log_operation(done.operation)
        return done, skipped

    @in_thread
    def trash(self) -> Trash:
        with self._database.read() as connection:
            return trash.summary(connection)

    @in_thread
    def empty_trash(self, key: KeyKind | None) -> Done:
        with self._database.write() as connection:
            done = trash.empty(connection, key)
        log_operation(done.operation)
        self._database.purge_deleted()
        return done
