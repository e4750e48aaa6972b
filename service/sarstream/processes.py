"""How each process of the service uses the machine."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from typing import Any

from threadpoolctl import threadpool_limits

from sarstream.limits import MIB

_LIBC: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def use_one_core() -> None:
    """Limit the numerical libraries that are loaded to one thread. More workers use more cores."""
    threadpool_limits(1)


def unmap_large_blocks() -> None:
    """Have glibc give a large block back when it is freed. It would keep those of up to 32 MiB."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 8 * MIB)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 16 * MIB)


def return_free_memory() -> None:
    """Have glibc give back the small blocks too, which it keeps for the thread that used them."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)


def end_with_parent(by: signal.Signals) -> None:
    """Send a signal to this process when its parent ends, even if the parent was killed."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os.kill(os.getpid(), by)

        threading.Thread(target=watch, daemon=True).start()
