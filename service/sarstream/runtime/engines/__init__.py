"""The learning methods that a preset can name."""

from typing import NamedTuple

from sarstream.learning.dictionary.atoms import KernelDictionary
from sarstream.learning.svm.predictor import SvmPredictor
from sarstream.runtime.engines.base import Scorer, SettingsTable
from sarstream.runtime.engines.settings import DictionarySettings, InmfSettings


class Method(NamedTuple):
    settings_type: type[SettingsTable]
    scorer_type: type[Scorer]
    engine: str  # As module:class. Only a trainer imports it, since it needs scikit-learn.


ENGINES = {
    "dictionary": Method(
        DictionarySettings, KernelDictionary, f"{__name__}.dictionary:DictionaryEngine"
    ),
    "inmf": Method(InmfSettings, SvmPredictor, f"{__name__}.inmf:InmfEngine"),
}
