"""Keep a learner running in a child process, where its work cannot hold the server's GIL."""

import gc
import multiprocessing
import signal
import sys
import threading
import time
from multiprocessing.process import BaseProcess

from sarstream import processes
from sarstream.learner.failures import record_failure
from sarstream.settings import ServiceSettings

_RESTART_SECONDS = 0.5


def supervise(settings: ServiceSettings) -> None:
    """Start a learner, and start another whenever it dies. It ends when this process does.

    The first learner is forked, so that it shares the memory of the libraries that are loaded.
    Call this before the process has threads or connections, which a fork would break.
    """

    def keep_alive(child: BaseProcess) -> None:
        while True:
            child.join()
            if child.exitcode != -signal.SIGTERM and threading.main_thread().is_alive():
                record_failure(settings, f"The learner ended with code {child.exitcode}.")
            time.sleep(_RESTART_SECONDS)
            if not threading.main_thread().is_alive():
                return
            child = _start(settings, fork=False)

    gc.freeze()  # A collection would write to the shared pages, and so copy them.
    gc.enable()  # The command turned it off while the libraries loaded.
    first = _start(settings, fork=sys.platform == "linux")
    threading.Thread(target=keep_alive, args=(first,), daemon=True).start()


def _start(settings: ServiceSettings, *, fork: bool) -> BaseProcess:
    get = multiprocessing.get_context
    child = (get("fork") if fork else get("spawn")).Process(
        target=_learn, args=(settings,), daemon=True
    )
    child.start()
    return child


def _learn(settings: ServiceSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Requests in flight may still need a version.
    processes.end_with_parent(signal.SIGKILL)
    from sarstream.learner.process import learn  # A server does without scikit-learn.

    learn(settings)
