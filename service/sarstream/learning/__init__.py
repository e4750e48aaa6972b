"""The learning methods, as scikit-learn estimators. They know nothing of HTTP or storage."""

from sarstream.learning.kernel_dictionary import KernelDictionaryClassifier
from sarstream.learning.lp_inmf import LpINMF
from sarstream.learning.src import SRC, KernelSRC
from sarstream.learning.svm import RbfSVM

__all__ = ["SRC", "KernelDictionaryClassifier", "KernelSRC", "LpINMF", "RbfSVM"]
