"""numba's decorators, with a cache that is optional.

numba's own `njit` raises at import if it finds no folder that it can write to, as in a container
with a read-only root or an arbitrary user id. Here the function is then compiled at each start.

A loop is vectorised only if it computes in float32, and if no index can be negative. That is the
reason for the many conversions to np.float32 and np.uintp in compiled code.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.extending import register_jitable


def njit(*, cache: bool = False, **options: Any) -> Any:
    def decorate(function: Callable[..., Any]) -> Any:
        if cache:
            with suppress(RuntimeError):
                return numba.njit(cache=True, **options)(function)
        return numba.njit(**options)(function)

    return decorate


# A `compiled` function is called from Python, and `inlined` functions are compiled into it. Numba's
# cache watches only the `compiled` one's file: touch it after you edit an `inlined` one.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
compiled = njit(nogil=True, cache=True, **_OPTIONS)
inlined = register_jitable(**_OPTIONS)
