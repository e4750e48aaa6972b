"""The learning methods, as scikit-learn estimators. They know nothing of HTTP or storage.

Each method has a package: `nmf`, `svm` and `dictionary`. The modules beside them are what the
methods share, such as distances, calibration and novelty.
"""

from sarstream.learning.dictionary.baselines import SRC, KernelSRC
from sarstream.learning.dictionary.classifier import KernelDictionaryClassifier
from sarstream.learning.nmf.lp_inmf import LpINMF
from sarstream.learning.svm.classifier import RbfSVM

__all__ = ["SRC", "KernelDictionaryClassifier", "KernelSRC", "LpINMF", "RbfSVM"]
