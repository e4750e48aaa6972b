"""Learn to recognise objects in radar image chips, while serving.

`Client` talks to a running service. `Trainer` and `Model` do the same work inside your own
process. Each name is imported when it is first used, so `import sarstream` is fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sarstream.lazy import load_name

if TYPE_CHECKING:
    from sarstream.client import Client
    from sarstream.errors import SarstreamError
    from sarstream.evaluation.simulator import simulate
    from sarstream.formats import read_chip
    from sarstream.runtime.model import Model
    from sarstream.runtime.trainer import Trainer

    __version__: str

__all__ = ["Client", "Model", "SarstreamError", "Trainer", "__version__", "read_chip", "simulate"]

_MODULES = {
    "Client": "client",
    "Model": "runtime.model",
    "SarstreamError": "errors",
    "Trainer": "runtime.trainer",
    "read_chip": "formats",
    "simulate": "evaluation.simulator",
}

if not TYPE_CHECKING:  # A type checker would take `__getattr__` to mean that any name exists.

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        return load_name(__name__, _MODULES, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
