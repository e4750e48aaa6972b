"""Keep a learner running in a child process, where its work cannot hold the server's GIL.

This module does not import the learning code, so the child and the server load it side by side.
"""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

from sarstream import processes
from sarstream.learner.failures import record_failure
from sarstream.settings import ServiceSettings

_RESTART_SECONDS = 0.5


def supervise(settings: ServiceSettings) -> Callable[[], None]:
    """Start a learner, and start another whenever it dies. It ends when this process does.

    It leaves the store alone until the function that this returns is called.
    """
    context = multiprocessing.get_context("spawn")
    prepared, tell = context.Pipe(duplex=False)

    def keep_alive() -> None:
        while threading.main_thread().is_alive():
            child = context.Process(target=_learn, args=(settings, prepared), daemon=True)
            child.start()
            child.join()
            if child.exitcode != -signal.SIGTERM and threading.main_thread().is_alive():
                record_failure(settings, f"The learner ended with code {child.exitcode}.")
            time.sleep(_RESTART_SECONDS)

    threading.Thread(target=keep_alive, daemon=True).start()
    return partial(tell.send, None)


def _learn(settings: ServiceSettings, prepared: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Requests in flight may still need a version.
    processes.end_with_parent(signal.SIGKILL)
    from sarstream.learner.process import learn

    prepared.poll(None)  # The message is never read, so every later learner finds it too.
    learn(settings)
