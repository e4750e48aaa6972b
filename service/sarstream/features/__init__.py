"""Turn a chip into a vector. Each feature set is a scikit-learn transformer that needs no `fit`.

Besides `transform`, each has two methods. `augment(image, count)` returns the vectors of altered
versions of one image, to train on. `picture(vector)` draws a vector, a reconstruction or an atom.
"""

from sarstream.features.covariance import CovarianceDescriptor
from sarstream.features.crop import CentreCrop
from sarstream.features.sar import SarFeatures

__all__ = ["FEATURES", "CentreCrop", "CovarianceDescriptor", "SarFeatures"]

FEATURES: dict[str, type] = {
    "covariance": CovarianceDescriptor,
    "crop": CentreCrop,
    "sar": SarFeatures,
}
