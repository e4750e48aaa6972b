"""numba's `njit`, whose cache is optional.

numba's own raises at import if it finds no folder that it can write to, as in a container with a
read-only root or an arbitrary user id. Here the function is then compiled at each start.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def njit(*, cache: bool = False, **options: Any) -> Any:
    def decorate(function: Callable[..., Any]) -> Any:
        if cache:
            with suppress(RuntimeError):
                return numba.njit(cache=True, **options)(function)
        return numba.njit(**options)(function)

    return decorate
