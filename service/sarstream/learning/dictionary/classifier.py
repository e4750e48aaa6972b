"""The supervised kernel dictionary of Sun, Wang, Yang, Liu and Li (2018), as we read it.

With samples Φ(X) in a Gaussian kernel's space, atoms D = Φ(S)U and one-hot labels Y, minimise

    ‖Φ(X) − DZ‖² + α‖Y − MZ‖² + β‖M‖² + λ‖Z‖₁

by alternating between the codes Z, the dictionary U and the linear classifier M. A query is coded
without the label term, and its class is the largest entry of Mz. Arrays hold one sample in each
row, so Z, Y and M appear transposed.
"""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from sarstream.learning.dictionary.atoms import KernelDictionary, TrainingCodes, initial_codes
from sarstream.learning.dictionary.lasso import Matrix, lasso_by_descent
from sarstream.learning.dictionary.support import (
    SpanProjector,
    SupportSet,
    centre,
    pairwise_squared_distances,
)
from sarstream.learning.probability import Calibrator

_FLOATS = [np.float64, np.float32]
_TRAINING_SWEEPS = 10  # In training, the codes need only improve. Queries are solved fully.
_PROXIMAL_WEIGHT = 1e-3  # δ in the dictionary's update. It keeps an unused atom where it is.


def update_codes(
    Z: Matrix, products: Matrix, gram: Matrix, Y: Matrix, M: Matrix, alpha: float, lam: float
) -> None:
    """Improve Z in place: a lasso on the atoms stacked over √α·M."""
    lasso_by_descent(
        gram + alpha * M @ M.T, products + alpha * Y @ M.T, Z, lam, 1e-3, _TRAINING_SWEEPS
    )


def update_dictionary(Z: Matrix, T: Matrix) -> Matrix:
    """Return the new T: D = Φ(X)T minimises ‖Φ(X) − DZ‖² + δ‖D − D'‖², from D' = Φ(X)T."""
    return (Z + _PROXIMAL_WEIGHT * T) @ _inverse(Z, _PROXIMAL_WEIGHT)


def update_classifier(Z: Matrix, Y: Matrix, alpha: float, beta: float) -> Matrix:
    """Return M = YZᵀ(ZZᵀ + (β/α)I)⁻¹."""
    return _inverse(Z, beta / alpha) @ (Z.T @ Y)


def _inverse(Z: Matrix, ridge: float) -> Matrix:
    Z64 = Z.astype(np.float64)
    return np.linalg.inv(Z64.T @ Z64 + ridge * np.eye(Z.shape[1])).astype(Z.dtype)


class KernelDictionaryClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classifies by sparse codes over a few atoms that are learned in a Gaussian kernel's space.

    Parameters
    ----------
    atoms_per_class : int, default=5
        How many atoms start from each class, if it has that many samples.
    max_atoms : int, default=256
        Classes get fewer atoms, but at least one each, to stay within this total.
    gamma : float, default=0.7
        The kernel is exp(−gamma·‖x − x'‖² / s), where s is the samples' mean squared distance.
    alpha : float, default=1.0
        α, the weight of the label term in the objective.
    beta : float, default=0.01
        β, the ridge penalty on the linear classifier M.
    lam : float, default=0.003
        λ, the L1 penalty on the codes.
    whitening : float, default=50.0
        How strongly to damp the directions in which all the samples vary most. 0 gives the plain
        kernel of the paper.
    rescale : bool, default=False
        Whether to scale each query so that its kernel value with the nearest support sample is 1.
        Without this, a narrow kernel makes the codes and scores almost zero.
    max_support : int, default=2500
        The largest number of samples that the atoms are made from. All samples are still learned
        from, and memory grows as their number times this.
    max_iter : int, default=20
        The largest number of iterations.
    tol : float, default=1e-4
        Training stops once an iteration lowers the objective by less than this for each sample.
    warm_start : bool, default=False
        Whether `fit` reuses the distances and codes of the samples that it saw last time. Samples
        and classes may be added, removed or relabelled between calls.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    dictionary_ : KernelDictionary
        The atoms and the linear classifier.
    coding_ : TrainingCodes
        The codes of the training samples.
    support_ : ndarray of shape (n_support,)
        The indices of the support samples in X.
    support_vectors_ : ndarray of shape (n_support, n_features)
        Those samples, minus the mean `centre_`.
    objective_ : list of float
        The objective after each iteration. It never rises.

    Examples
    --------
    >>> from sarstream.learning import KernelDictionaryClassifier
    >>> X, y = [[0.0], [0.2], [3.0], [3.1]], ["field", "field", "road", "road"]
    >>> classifier = KernelDictionaryClassifier().fit(X, y)
    >>> classifier.predict([[2.5]]).tolist()
    ['road']
    >>> classifier.predict_proba([[2.5]]).shape
    (1, 2)
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **{
            name: [Interval(Integral, 1, None, closed="left")]
            for name in ("atoms_per_class", "max_atoms", "max_support", "max_iter")
        },
        **{n: [Interval(Real, 0, None, closed="neither")] for n in ("gamma", "alpha", "beta")},
        **{n: [Interval(Real, 0, None, closed="left")] for n in ("lam", "tol")},
        "whitening": [Interval(Real, 0, 1000, closed="both")],
        **{name: ["boolean"] for name in ("rescale", "warm_start")},
    }

    def __init__(
        self,
        atoms_per_class: int = 5,
        *,
        max_atoms: int = 256,
        gamma: float = 0.7,
        alpha: float = 1.0,
        beta: float = 0.01,
        lam: float = 0.003,
        whitening: float = 50.0,
        rescale: bool = False,
        max_support: int = 2500,
        max_iter: int = 20,
        tol: float = 1e-4,
        warm_start: bool = False,
    ) -> None:
        self.atoms_per_class = atoms_per_class
        self.max_atoms = max_atoms
        self.gamma = gamma
        self.alpha = alpha
        self.beta = beta
        self.lam = lam
        self.whitening = whitening
        self.rescale = rescale
        self.max_support = max_support
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from X (n_samples, n_features) and its labels y (n_samples,)."""
        self._validate_params()
        X, labels = validate_data(self, X, y, dtype=_FLOATS)
        self.classes_ = unique_labels(labels)
        targets = np.searchsorted(self.classes_, labels)
        earlier: TrainingCodes | None = getattr(self, "coding_", None) if self.warm_start else None
        if earlier and earlier.Z.dtype != X.dtype:
            earlier = None

        self.centre_ = centre(X)
        limit = max(self.max_support, len(self.classes_))
        support = SupportSet.choose(X, targets, limit, earlier.support if earlier else None)
        gamma = self.gamma / (support.spread or 1.0)
        span = SpanProjector(support, gamma, float(self.whitening))
        atoms_per_class = min(max(self.max_atoms // len(self.classes_), 1), self.atoms_per_class)
        coding = initial_codes(support, labels, atoms_per_class, earlier)
        Y = np.eye(len(self.classes_), dtype=X.dtype)[targets]
        U, gram, M = self._alternate(span, coding.Z, Y)

        self.dictionary_ = KernelDictionary(U, gram, M, gamma, float(self.lam), bool(self.rescale))
        self.coding_, self.support_ = coding, support.members
        self.support_vectors_ = X[support.members] - self.centre_
        self.calibrator_ = Calibrator(self, X, targets)
        return self

    def transform(self, X: ArrayLike) -> Matrix:
        """Return the sparse codes (n_samples, n_atoms)."""
        check_is_fitted(self)
        return self.dictionary_.codes(self._from_distances(self.dictionary_.products, X))

    def class_scores(self, X: ArrayLike) -> Matrix:
        """Return Mz for each sample, as (n_samples, n_classes)."""
        check_is_fitted(self)
        return self._from_distances(self.dictionary_.scores, X)

    def decision_function(self, X: ArrayLike) -> Matrix:
        """Return `class_scores`, or with two classes the second's lead, as scikit-learn expects."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class (n_samples,) with the highest score."""
        best = self.class_scores(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return probabilities (n_samples, n_classes).

        The first call calibrates them by five-fold cross-validation on up to 2,000 of the
        training samples, so it takes a few times as long as `fit`.
        """
        scores = self.class_scores(X)
        return self.calibrator_(scores)

    def _from_distances(self, function: Callable[[Matrix], Matrix], X: ArrayLike) -> Matrix:
        S = self.support_vectors_
        queries = validate_data(self, X, dtype=S.dtype, reset=False) - self.centre_
        batches = gen_batches(len(queries), 512)
        return np.concatenate(
            [function(pairwise_squared_distances(queries[rows], S)) for rows in batches]
        )

    def _alternate(
        self, span: SpanProjector, Z: Matrix, Y: Matrix
    ) -> tuple[Matrix, Matrix, Matrix]:
        """Minimise the objective from the codes Z, which change in place. Return U, DᵀD and M."""
        alpha, beta, lam = float(self.alpha), float(self.beta), float(self.lam)
        T = np.zeros_like(Z)
        self.objective_: list[float] = []
        while True:
            T = update_dictionary(Z, T)
            U = span.coefficients(T)
            products = span.C @ U
            if not self.objective_:  # Atoms start at length 1, which gives λ its meaning.
                lengths = np.sqrt(np.maximum(np.einsum("ij,ij->j", T, products), 1e-12))
                T, U, products = T / lengths, U / lengths, products / lengths
                Z *= lengths
            gram = T.T @ products
            gram = (gram + gram.T) / 2
            M = update_classifier(Z, Y, alpha, beta)

            unexplained = len(Z) + np.sum(Z * (Z @ gram - 2 * products), dtype=np.float64)
            penalties = alpha * np.sum((Y - Z @ M) ** 2) + beta * np.sum(M**2) + lam * abs(Z).sum()
            before = self.objective_[-1] if self.objective_ else np.inf
            self.objective_.append(float(unexplained + penalties))
            self.n_iter_ = len(self.objective_) - 1
            if self.n_iter_ == self.max_iter or before - self.objective_[-1] < self.tol * len(Z):
                self.reconstruction_error_ = float(max(unexplained, 0) / len(Z))
                return U, gram, M
            update_codes(Z, products, gram, Y, M, alpha, lam)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
