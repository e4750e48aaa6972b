import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs, make_circles
from sklearn.linear_model import Lasso
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import check_estimator

from sarstream.learning import KernelDictionaryClassifier

DIGITS, NAMES = load_digits(return_X_y=True)
TEST = DIGITS[600:900], NAMES[600:900]


def warm(rows, **settings):
    return KernelDictionaryClassifier(warm_start=True, **settings).fit(DIGITS[rows], NAMES[rows])


@pytest.mark.parametrize("settings", [{}, {"whitening": 0, "max_support": 40, "gamma": 3}])
def test_passes_scikit_learns_checks(settings):
    check_estimator(KernelDictionaryClassifier(3, max_iter=3, **settings), on_skip=None)


@given(
    seed=st.integers(0, 10**6),
    whitening=st.sampled_from([0, 1, 50]),
    max_support=st.sampled_from([20, 100]),
    gamma=st.floats(0.3, 30),
    alpha=st.floats(0.01, 100),
    lam=st.floats(0, 0.5),
)
def test_the_objective_never_rises(seed, **settings):
    X, y = make_blobs(60, 4, centers=3, cluster_std=4, random_state=seed)
    objective = KernelDictionaryClassifier(3, tol=0, **settings).fit(X, y).objective_
    assert len(objective) > 1
    assert np.diff(objective).max() <= 1e-6


@pytest.mark.parametrize("max_support", [50, 150])
def test_the_objective_is_the_papers_formula(max_support):
    X, y = DIGITS[:150], NAMES[:150]
    settings = {"alpha": 2, "beta": 0.3, "lam": 0.05, "whitening": 0, "max_support": max_support}
    fitted = KernelDictionaryClassifier(2, **settings).fit(X, y)
    atoms, Z = fitted.dictionary_, fitted.coding_.Z
    values, vectors = np.linalg.eigh(rbf_kernel(X, gamma=atoms.gamma))
    phi = vectors * np.sqrt(values)  # The samples in the kernel's space, one a row.
    D = atoms.U.T @ phi[fitted.support_]
    expected = (
        np.sum((phi - Z @ D) ** 2)
        + 2 * np.sum((np.eye(10)[y] - Z @ atoms.M) ** 2)
        + 0.3 * np.sum(atoms.M**2)
        + 0.05 * np.abs(Z).sum()
    )
    assert fitted.objective_[-1] == pytest.approx(expected, rel=1e-3)
    assert fitted.objective_[-1] < 0.95 * fitted.objective_[0]


@pytest.mark.parametrize("rho", [0, 20])
def test_codes_match_an_independent_lasso_in_the_kernels_space(rho):
    fitted = warm(slice(150), atoms_per_class=2, gamma=2, lam=0.02, whitening=rho)
    values, vectors = np.linalg.eigh(rbf_kernel(DIGITS[:155], gamma=fitted.dictionary_.gamma))
    phi = vectors * np.sqrt(values)
    values, vectors = np.linalg.eigh((np.eye(155) + rho * phi[:150].T @ phi[:150]) / (1 + rho))
    D = np.sqrt(values)[:, None] * (vectors.T @ phi[:150].T @ fitted.dictionary_.U)
    queries = phi[150:] @ vectors / np.sqrt(values)
    peer = Lasso(0.02 / 2 / 155, fit_intercept=False, tol=1e-12, max_iter=10**5).fit(D, queries.T)
    codes = fitted.transform(DIGITS[150:155])
    assert codes == pytest.approx(peer.coef_, abs=2e-3)
    assert 0 < np.count_nonzero(codes) < codes.size


def test_it_separates_rings():
    train, test = (make_circles(200, noise=0.05, factor=0.4, random_state=s) for s in range(2))
    assert KernelDictionaryClassifier().fit(*train).score(*test) > 0.97


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_identical_samples_under_two_labels_give_finite_scores(dtype):
    X = np.full((12, 5), 7.3, dtype)
    fitted = KernelDictionaryClassifier().fit(X, np.arange(12) % 2)
    assert np.isfinite(fitted.decision_function(np.vstack([X, X + 1]))).all()


def test_a_query_with_an_empty_code_still_gets_the_nearer_class():
    fitted = KernelDictionaryClassifier(gamma=5).fit([[0.0], [1.0], [2.0]], ["a", "b", "c"])
    assert not fitted.transform([[-1.7], [3.7]]).any()
    assert fitted.predict([[-1.7], [3.7]]).tolist() == ["a", "c"]


def test_rescaling_keeps_far_queries_in_reach_of_a_narrow_kernel():
    fitted = warm(slice(600), gamma=300, whitening=0, rescale=True)
    assert fitted.transform(TEST[0]).any(axis=1).all()
    assert fitted.score(*TEST) > 0.9


def test_samples_beyond_the_support_are_learned_from():
    bounded = warm(slice(600), max_support=60)
    assert len(bounded.support_) == 60
    assert bounded.score(*TEST) > warm(bounded.support_).score(*TEST) + 0.02


def test_memory_grows_with_the_samples_and_not_their_square():
    X, y = make_blobs(20_000, 4, centers=3, random_state=0)
    classifier = KernelDictionaryClassifier(max_support=50, max_iter=1).fit(X[:60], y[:60])
    tracemalloc.start()
    classifier.fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(X) ** 2 * 8 / 50


def test_a_rare_class_is_in_the_support_and_recognised():
    rows = np.r_[np.flatnonzero(NAMES[:600] > 0), np.flatnonzero(NAMES == 0)[:3]]
    fitted = warm(rows, max_support=100)
    assert np.sum(NAMES[rows][fitted.support_] == 0) == 3
    assert np.mean(fitted.predict(TEST[0][TEST[1] == 0]) == 0) > 0.8


def test_many_classes_share_the_atoms_that_are_allowed():
    assert warm(slice(300), max_atoms=25).transform(DIGITS[:1]).shape == (1, 20)
    assert warm(slice(300), max_atoms=4).transform(DIGITS[:1]).shape == (1, 10)


def test_one_warm_turn_comes_nearer_the_optimum_than_several_cold_ones():
    grown = warm(slice(560), max_iter=40).set_params(max_iter=1).fit(DIGITS[:600], NAMES[:600])
    assert grown.objective_[-1] < warm(slice(600), max_iter=5).objective_[-1]
    assert grown.score(*TEST) >= warm(slice(600)).score(*TEST) - 0.01


@pytest.mark.parametrize("max_support", [80, 1000])
def test_a_warm_start_follows_samples_and_classes_that_come_and_go(max_support):
    fitted = warm(np.flatnonzero(NAMES[:400] != 3), max_support=max_support, max_iter=2)
    rows = np.flatnonzero(NAMES[:500] != 7)[:50:-1]
    swap = np.array([1, 0, *range(2, 10)])
    fitted.fit(DIGITS[rows], swap[NAMES[rows]])

    expected = cdist(DIGITS[rows], DIGITS[rows][fitted.support_], "sqeuclidean")
    np.testing.assert_allclose(fitted.coding_.support.distances, expected, atol=1e-6)
    assert set(fitted.coding_.atom_classes) == set(fitted.classes_) == set(range(10)) - {7}
    known = TEST[1] != 7
    assert fitted.score(TEST[0][known], swap[TEST[1][known]]) > 0.88


@pytest.mark.parametrize("max_support", [100, 1000])
def test_near_twins_are_told_apart_once_the_distant_samples_have_gone(max_support):
    y = np.arange(400) % 2
    twins = 5 + 1e-3 * np.random.default_rng(0).normal(3 * y[:, None], 1, (400, 64))
    fitted = KernelDictionaryClassifier(max_support=max_support, max_iter=1, warm_start=True)
    fitted.fit(np.vstack([twins, DIGITS[:200]]).astype(np.float32), np.r_[y, [2] * 200])
    assert fitted.fit(twins.astype(np.float32), y).score(twins, y) == 1


@pytest.mark.parametrize("settings", [{"whitening": 1000}, {"whitening": 0, "max_support": 200}])
def test_repeated_samples_under_a_narrow_kernel_do_not_break_the_solver(settings):
    X, y = np.repeat(DIGITS[:30], 10, axis=0).astype(np.float32), np.repeat(NAMES[:30], 10)
    assert KernelDictionaryClassifier(gamma=1e4, max_iter=2, **settings).fit(X, y).score(X, y) == 1
