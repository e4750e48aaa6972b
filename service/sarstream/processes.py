"""How each process of the service uses the machine."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading

from threadpoolctl import threadpool_limits


def use_one_core() -> None:
    """Limit the numerical libraries that are loaded to one thread. More workers use more cores."""
    threadpool_limits(1)


def return_free_memory() -> None:
    """glibc keeps freed memory for the thread that used it, unless it is asked to give it back."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def end_with_parent(by: signal.Signals) -> None:
    """Send a signal to this process when its parent ends, even if the parent was killed."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os.kill(os.getpid(), by)

        threading.Thread(target=watch, daemon=True).start()
