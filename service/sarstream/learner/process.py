"""The learner's process: wait for the store and for the lock, learn, and retry after a failure."""

import gc
import os
import time
from contextlib import closing, suppress

import structlog

from sarstream import logs, processes
from sarstream.errors import Conflict, NotFound, SarstreamError, Unavailable
from sarstream.learner.failures import record_failure
from sarstream.learner.loop import Learner, stored_preset
from sarstream.runtime.warm_up import warm_up_training
from sarstream.settings import ServiceSettings
from sarstream.store import Database, open_database, state

_NICE = 5  # Answering requests comes first when there are too few cores.
_STORE_RETRY_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 30
_log = structlog.get_logger()


def learn(settings: ServiceSettings) -> None:
    logs.configure()
    _log.info("learner started", pid=os.getpid())
    last_error, is_warm = None, False
    while True:
        try:
            with closing(open_database(settings.store, create=False)) as database:
                last_error = None
                if not is_warm:
                    _warm_up(database)
                    processes.use_one_core()
                    os.nice(_NICE)
                    gc.freeze()  # Or reading many samples would visit every module many times.
                    is_warm = True
                _learn_and_retry(settings, database)
        except (Unavailable, NotFound) as error:
            if last_error != (last_error := str(error)):
                _log.warning("learner waits for the store", error=last_error)
            time.sleep(_STORE_RETRY_SECONDS)


def _warm_up(database: Database) -> None:
    """Compile before waiting for the lock, so that a standby learner can take over quickly."""
    with database.read() as connection:
        now = state.read(connection)
    with suppress(Conflict):  # The learner will report settings that do not fit.
        warm_up_training(stored_preset(now))


def _learn_and_retry(settings: ServiceSettings, database: Database) -> None:
    """After a failure, release the lock so that another replica's learner can try."""
    pause = 1.0
    while True:
        start = time.monotonic()
        try:
            with database.learner_lock() as locked:
                _log.info("learning", pid=os.getpid())
                while True:
                    Learner(database, locked, settings.publish_seconds).run()
        except Unavailable:
            raise
        except SarstreamError as error:
            record_failure(settings, str(error))
        except Exception as error:
            record_failure(settings, f"{type(error).__name__}: {error}", unexpected=True)
        if time.monotonic() - start > 10 * _LONGEST_PAUSE_SECONDS:
            pause = 1
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
