"""The learning methods, as scikit-learn estimators. They know nothing of HTTP or storage.

Each method has a package: `nmf`, `svm` and `dictionary`. The modules beside them are what the
methods share, such as distances, calibration and novelty. A model answers without scikit-learn, so
the estimators are imported only when they are used.
"""

from functools import partial
from typing import TYPE_CHECKING

from sarstream.lazy import load_name

__all__ = ["SRC", "KernelDictionaryClassifier", "KernelSRC", "LpINMF", "RbfSVM"]

_MODULES = {
    "SRC": "dictionary.baselines",
    "KernelDictionaryClassifier": "dictionary.classifier",
    "KernelSRC": "dictionary.baselines",
    "LpINMF": "nmf.lp_inmf",
    "RbfSVM": "svm.classifier",
}

if TYPE_CHECKING:
    from sarstream.learning.dictionary.baselines import SRC, KernelSRC
    from sarstream.learning.dictionary.classifier import KernelDictionaryClassifier
    from sarstream.learning.nmf.lp_inmf import LpINMF
    from sarstream.learning.svm.classifier import RbfSVM
else:
    __getattr__ = partial(load_name, __name__, _MODULES)
