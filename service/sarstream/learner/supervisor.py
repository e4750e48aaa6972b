"""Keep a learner alive in a child process, where its work cannot hold the server's GIL."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import closing, suppress

import structlog

from sarstream import logs
from sarstream.errors import SarstreamError, StoreFull, Unavailable
from sarstream.learner.loop import Learner
from sarstream.runtime import processes
from sarstream.runtime.presets import Preset
from sarstream.settings import Settings
from sarstream.store import Database, state, versions

_NICE = 5  # answering comes first when cores are short
_STORE_RETRY_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 30
_log = structlog.get_logger()


def supervise(settings: Settings, database: Database, preset: Preset) -> None:
    """Start a learner, and another whenever it dies. It ends when this process does."""
    context = multiprocessing.get_context("spawn")

    def keep_alive() -> None:
        while threading.main_thread().is_alive():
            child = context.Process(target=_learn, args=(settings, preset), daemon=True)
            child.start()
            _log.info("learner started", pid=child.pid)
            child.join()
            if child.exitcode != -signal.SIGTERM:
                _record(database, f"The learner ended with code {child.exitcode}.")
            time.sleep(_STORE_RETRY_SECONDS)

    threading.Thread(target=keep_alive, daemon=True).start()


def _learn(settings: Settings, preset: Preset) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # requests in flight may be waiting for it
    processes.end_with_parent(signal.SIGKILL)
    logs.configure()
    processes.warm_up(preset, learning=True)
    os.nice(_NICE)
    away = None
    while True:
        try:
            with closing(Database.open(settings.store)) as database:
                away = None
                _learn_through_failures(database, settings.publish_seconds)
        except Unavailable as error:
            if away != (away := str(error)):
                _log.warning("learner waits for the store", error=away)
            time.sleep(_STORE_RETRY_SECONDS)


def _learn_through_failures(database: Database, publish_seconds: float) -> None:
    pause = 1.0
    while True:
        start = time.monotonic()
        try:
            with database.lease() as lease:
                _log.info("learning", pid=os.getpid())
                while True:
                    Learner(database, lease, publish_seconds).run()
        except Unavailable:
            raise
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
