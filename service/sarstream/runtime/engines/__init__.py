"""The learning methods that a preset can name."""

from sarstream.runtime.engines.base import Engine
from sarstream.runtime.engines.dictionary import DictionaryEngine
from sarstream.runtime.engines.inmf import InmfEngine

ENGINES: dict[str, type[Engine]] = {
    "dictionary": DictionaryEngine,
    "inmf": InmfEngine,
}
