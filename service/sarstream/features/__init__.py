"""Turn a chip into a vector. Each feature set is a scikit-learn transformer that needs no `fit`.

Besides `transform`, each has the methods of `base.StatelessTransformer`.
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
