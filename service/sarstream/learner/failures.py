"""Log why the learner failed, and show it in the store's state."""

from contextlib import closing, suppress

import structlog

from sarstream.errors import SarstreamError
from sarstream.settings import ServiceSettings
from sarstream.store import open_database, state, versions

_log = structlog.get_logger()


def record_failure(settings: ServiceSettings, error: str, *, unexpected: bool = False) -> None:
    _log.error("learner failed", error=error, exc_info=unexpected)
    with (
        suppress(SarstreamError),
        closing(open_database(settings.store, create=False)) as database,
        database.write() as connection,
    ):
        state.record_failure(connection, error)
        if unexpected:  # The checkpoint may be the cause, and the log can replace it.
            versions.drop_checkpoint(connection)
