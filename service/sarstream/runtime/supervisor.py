"""Keep a learner alive in a child process, where its work cannot hold the server's GIL."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress

import structlog

from sarstream import logs
from sarstream.errors import SarstreamError, StoreFull, Unavailable
from sarstream.settings import Settings
from sarstream.store import Database, state, versions

_NICE = 5  # answering comes first when cores are short
_STORE_RETRY_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 30
_log = structlog.get_logger()


def supervise(settings: Settings, database: Database) -> None:
    """Start a learner, and another whenever it dies. It ends when this process does."""
    context = multiprocessing.get_context("spawn")

    def keep_alive() -> None:
        while threading.main_thread().is_alive():
            child = context.Process(target=_learn, args=(settings,), daemon=True)
            child.start()
            _log.info("learner started", pid=child.pid)
            child.join()
            if child.exitcode != -signal.SIGTERM:
                _record(database, f"The learner ended with code {child.exitcode}.")
            time.sleep(_STORE_RETRY_SECONDS)

    threading.Thread(target=keep_alive, daemon=True).start()


def _learn(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # requests in flight may be waiting for it
    from sarstream.runtime import processes, stored
    from sarstream.runtime.learner import Learner

    processes.end_with_parent(signal.SIGKILL)
    logs.configure()
    os.nice(_NICE)
    database = Database.open(settings.store)
    with database.read() as connection:
        now = state.read(connection)
    processes.warm_up(stored.preset(now), learning=True)
    pause = 1.0
    while True:
        start = time.monotonic()
        try:
            with database.lease() as lease:
                _log.info("learning", pid=os.getpid())
                while True:
                    Learner(database, lease, settings.publish_seconds).run()
        except Unavailable as error:
            _log.warning("learner waits for the store", error=str(error))
            time.sleep(_STORE_RETRY_SECONDS)
        except Exception as error:
            full = isinstance(error, StoreFull)
            _record(database, f"{type(error).__name__}: {error}", suspect_checkpoint=not full)
            if time.monotonic() - start > 10 * _LONGEST_PAUSE_SECONDS:
                pause = 1
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _record(database: Database, error: str, *, suspect_checkpoint: bool = False) -> None:
    _log.error("learner failed", error=error, exc_info=suspect_checkpoint)
    with suppress(SarstreamError), database.write() as connection:
        state.fail(connection, error)
        if suspect_checkpoint:
            versions.drop_checkpoint(connection)
