"""Image -> vector. Each feature set is a stateless scikit-learn transformer.

Beside `transform`, each has `copies(image, count)`, extra training views of one image, and
`picture(vector)`, which shows how a vector, a reconstruction or an atom looks.
"""

from sarstream.features.covariance import CovarianceDescriptor
from sarstream.features.crop import CentreCrop
from sarstream.features.sar import SarFeatures

FEATURES: dict[str, type] = {
    "covariance": CovarianceDescriptor,
    "crop": CentreCrop,
    "sar": SarFeatures,
}
