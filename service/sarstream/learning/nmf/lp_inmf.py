"""Incremental nonnegative matrix factorisation with an Lp penalty on the codes.

Dang, Cui, Cao and Liu, "SAR Target Recognition via Incremental Nonnegative Matrix Factorization",
Remote Sensing 10(3):374, 2018. Some of the paper's matrices are transposed here, to follow
scikit-learn's layout: V is (n, d), W and A are (r, d), and H is (r, n).
"""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import (
    assert_all_finite,
    check_is_fitted,
    check_non_negative,
    validate_data,
)

from sarstream.learning.nmf import coordinate_descent, multiplicative

SOLVERS = {"cd": coordinate_descent, "mu": multiplicative}
# The paper's rule alternates between h and W for each sample. It stops after this many rounds,
# or once h changes by less than this share of its length.
MAX_ALTERNATIONS, CODE_TOLERANCE = 10, 0.02
UNUSED_ENERGY = 1e-7  # An atom whose codes have less than this share of the largest is replaced.


class LpINMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Minimise ½‖V − WH‖² + λ Σⱼ‖hⱼ‖ₚᵖ over W, H ≥ 0, one batch of samples after another.

    V holds the samples, W the basis vectors (atoms) and H each sample's weights (its code).
    Earlier samples enter only through A = VHᵀ and B = HHᵀ, so the cost of an update does not grow
    with their number. The update rules are in `multiplicative.py` and `coordinate_descent.py`.

    Parameters
    ----------
    n_components : int, default=40
        The rank r. It is lower while there are fewer samples or features than that.
    p : float or None, default=0.5
        The penalty's exponent, 0 < p ≤ 1. None means no penalty.
    lam : float, default=1e-4
        The penalty's weight λ. Atoms have unit length, so λ should grow with the samples' scale.
    solver : "cd" or "mu", default="cd"
        "cd" is coordinate descent on mini-batches. "mu" is the paper's multiplicative rule, which
        takes one sample at a time.
    batch_size : int, default=256
        The number of samples in a mini-batch of "cd".
    sweeps : int, default=8
        The number of passes over the codes before each update of the basis.
    max_iter : int, default=50
        The number of iterations of a batch fit, which `fit` runs and which starts a stream.
    random_state : int or None, default=0
        The seed of the randomised SVD from which the basis starts.

    Attributes
    ----------
    components_ : ndarray of shape (r, n_features)
        The atoms, as float32. An update replaces this array and never writes into it.
    A_, B_ : ndarrays of shapes (r, n_features) and (r, r)
        The sums that stand for all earlier samples.
    codes_ : ndarray of shape (n_samples, r)
        The solver's sparse codes for the samples of the last call.
    n_samples_seen_ : int
        The number of samples so far.

    Examples
    --------
    >>> import numpy as np
    >>> from sarstream.learning import LpINMF
    >>> V = np.random.default_rng(0).random((100, 30))
    >>> LpINMF(5).partial_fit(V[:50]).partial_fit(V[50:]).transform(V).shape
    (100, 5)
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "p": [Interval(Real, 0, 1, closed="right"), None],
        "lam": [Interval(Real, 0, None, closed="left")],
        "solver": [StrOptions(set(SOLVERS))],
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "sweeps": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_components: int = 40,
        *,
        p: float | None = 0.5,
        lam: float = 1e-4,
        solver: str = "cd",
        batch_size: int = 256,
        sweeps: int = 8,
        max_iter: int = 50,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.p = p
        self.lam = lam
        self.solver = solver
        self.batch_size = batch_size
        self.sweeps = sweeps
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Factorise X (n_samples, n_features) in one batch, and forget any earlier samples."""
        return self._fit_batch(self._checked(X, reset=True))

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Update the basis with new samples X (n_samples, n_features).

        Until there are 2r samples, they are kept, and all are fitted again in one batch.
        """
        if not hasattr(self, "components_"):
            return self.fit(X)
        V = self._checked(X, reset=False)
        if len(self.first_samples_):
            return self._fit_batch(np.vstack([self.first_samples_, V]))
        self._update(V)
        self.n_samples_seen_ += len(V)
        return self

    def rehearse(self, X: ArrayLike, passes: int = 1) -> Self:
        """Learn earlier samples X again, and let them replace the sums A and B.

        A and B hold the codes that each sample had when it arrived. If the classes arrive one
        after another, those old codes keep the atoms close to the first class. Rehearsing a mix
        of all the classes corrects that.
        """
        check_is_fitted(self)
        V = self._checked(X, reset=False)
        if len(self.first_samples_):
            return self
        weight = float(self.n_samples_seen_)
        for _ in range(passes):
            # The old sums keep a small weight, so that the first mini-batches cannot swing W.
            self._scale_history(len(V) / 8 / weight)
            self._update(V)
            weight = len(V) * 9 / 8
        self._scale_history(self.n_samples_seen_ / weight)
        return self

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """Return (n_samples, r): h = (WᵀW)⁻¹Wᵀv for each sample (equations 20 and 21)."""
        check_is_fitted(self)
        V = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        return np.asarray(V @ self.projection().astype(V.dtype))

    def inverse_transform(self, X: ArrayLike) -> NDArray[Any]:
        """Return Wh for each row of codes."""
        check_is_fitted(self)
        return np.asarray(np.asarray(X) @ self.components_)

    def projection(self, *, orthonormal: bool = False) -> NDArray[np.float64]:
        """Return the (d, r) matrix that takes v to h.

        With `orthonormal`, it takes v to Lᵀh instead, where WᵀW = LLᵀ. The distance between two
        such points is the distance between the samples' reconstructions Wh.
        """
        W = self.components_.astype(np.float64)
        values, axes = np.linalg.eigh(W @ W.T)
        kept = values > 1e-8 * values[-1]
        values, axes = values[kept], axes[:, kept]
        return np.asarray(W.T @ (axes / np.sqrt(values) if orthonormal else axes / values @ axes.T))

    def _fit_batch(self, V: NDArray[np.float32]) -> Self:
        self.components_ = _nndsvd(V, min(self.n_components, *V.shape), self.random_state)
        H = None
        for _ in range(self.max_iter):
            H = self._update_codes(V, H)
            H *= self._update_basis(self.components_, H @ V, H @ H.T, V, H)[:, None]
        self.codes_ = np.asarray(H).T
        self.first_samples_ = V[: len(V) if len(V) < 2 * self.n_components else 0].copy()
        self.n_samples_seen_ = len(V)
        self.n_iter_ = self.max_iter
        return self

    def _update(self, V: NDArray[np.float32]) -> None:
        size = self.batch_size if self.solver == "cd" else 1
        batches = (V[start : start + size] for start in range(0, len(V), size))
        self.codes_ = np.vstack([self._update_minibatch(batch).T for batch in batches])

    def _update_minibatch(self, V: NDArray[np.float32]) -> NDArray[np.float32]:
        """Alternate between the new codes and the basis, then keep A + vhᵀ and B + hhᵀ."""
        H = self._update_codes(V)
        for _ in range(MAX_ALTERNATIONS - 1 if self.solver == "mu" else 0):
            A, B = self.A_ + H * V, self.B_ + H * H.T
            self.components_ = multiplicative.update_basis(self.components_, A, B)
            before, H = H, self._update_codes(V, H.copy())
            if np.linalg.norm(H - before) <= CODE_TOLERANCE * np.linalg.norm(H):
                break
        A = np.dot(H, V)
        A += self.A_
        return np.asarray(
            H * self._update_basis(self.components_, A, self.B_ + H @ H.T, V, H)[:, None]
        )

    def _update_codes(self, V: NDArray[Any], H: NDArray[Any] | None = None) -> NDArray[Any]:
        """Improve the codes H in place, or start them from clipped ridge regression."""
        W = self.components_
        G, C = W @ W.T, np.ascontiguousarray((V @ W.T).T)  # BLAS is faster this way round
        if H is None:
            H = np.linalg.inv(G + 0.05 * np.eye(len(G), dtype=np.float32)) @ C
            np.maximum(H, 0.01 * C.mean(axis=0) if self.solver == "mu" else 0, out=H)
        lam, p = (0.0, 1.0) if self.p is None else (self.lam, self.p)
        SOLVERS[self.solver].update_codes(H, G, C, lam, p, self.sweeps)
        return H

    def _update_basis(
        self, W: NDArray[Any], A: NDArray[Any], B: NDArray[Any], V: NDArray[Any], H: NDArray[Any]
    ) -> NDArray[Any]:
        """Update the basis from A and B, and return the factors by which its codes must grow.

        The atoms are scaled back to unit length. Otherwise they would grow and the codes shrink,
        until the penalty had no effect.
        """
        updated = SOLVERS[self.solver].update_basis(W, A, B)
        lengths = np.sqrt(np.einsum("ij,ij->i", updated, updated))
        energy = B.diagonal() * lengths**2
        unused = (energy <= UNUSED_ENERGY * energy.max()) | (lengths < 1e-6)
        updated *= (1 / np.where(unused, 1, lengths))[:, None]
        if unused.any():
            lengths[unused] = 0
            updated[unused] = _replace_unused(W[unused], V - H.T @ W)
        A *= lengths[:, None]
        self.components_, self.A_, self.B_ = updated, A, B * np.outer(lengths, lengths)
        return np.asarray(lengths)

    def _scale_history(self, factor: float) -> None:
        self.A_, self.B_ = self.A_ * np.float32(factor), self.B_ * np.float32(factor)

    def _checked(self, X: ArrayLike, *, reset: bool) -> NDArray[np.float32]:
        if reset:
            self._validate_params()
        V = validate_data(
            self, X, reset=reset, dtype=np.float32, order="C", ensure_all_finite=False
        )
        # Read as integers, negative and non-finite floats are the largest, so one pass finds both.
        if V.view(np.uint32).max() >= np.float32(np.inf).view(np.uint32):
            assert_all_finite(V, input_name="X")
            check_non_negative(V, "LpINMF")
        return np.asarray(V)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _nndsvd(V: NDArray[Any], rank: int, seed: int | None) -> NDArray[np.float32]:
    """Start the atoms from the larger sign of each singular pair (Boutsidis and Gallopoulos)."""
    U, _, axes = randomized_svd(V, rank, n_iter=2, random_state=seed)

    def weight(sign: int) -> NDArray[Any]:
        left, right = np.maximum(sign * U.T, 0), np.maximum(sign * axes, 0)
        return np.asarray(np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1))

    return _unit_length(np.maximum(np.where((weight(1) >= weight(-1))[:, None], axes, -axes), 0))


def _replace_unused(atoms: NDArray[Any], residuals: NDArray[Any]) -> NDArray[Any]:
    """Replace unused atoms by the residuals of the samples that the basis fits worst."""
    missed = np.maximum(residuals, 0)
    sizes = np.linalg.norm(missed, axis=1)
    worst = np.argsort(-sizes)[: min(len(atoms), np.count_nonzero(sizes))]
    atoms[: len(worst)] = _unit_length(missed[worst] / sizes[worst, None])
    return atoms


def _unit_length(atoms: NDArray[Any]) -> NDArray[np.float32]:
    """Scale to unit length. A small constant is added first: multiplying never lifts a zero."""
    atoms = atoms + 0.01 / np.sqrt(atoms.shape[1])
    return np.ascontiguousarray(atoms / np.linalg.norm(atoms, axis=1, keepdims=True), np.float32)
