import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.decomposition import NMF
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sarstream.learning import LpINMF, RbfSVM
from sarstream.learning.nmf import multiplicative
from sarstream.learning.nmf.coordinate_descent import shrink

solvers = pytest.mark.parametrize("solver", ["cd", "mu"])


def mixtures(count, parts=range(6), seed=0):
    """Sparse mixtures of some of six fixed parts, with a little noise."""
    atoms = np.random.default_rng(99).random((6, 60)) ** 6
    rng = np.random.default_rng(seed)
    codes = rng.random((count, len(parts))) ** 3
    return codes @ atoms[list(parts)] + 0.005 * rng.random((count, 60))


def error(atoms, V):
    return np.linalg.norm([nnls(atoms.T.astype(float), v)[1] for v in V]) / np.linalg.norm(V)


@solvers
def test_it_passes_scikit_learns_checks(solver):
    check_estimator(LpINMF(2, solver=solver, max_iter=3), on_skip=None)


def test_it_works_in_a_pipeline():
    X = np.vstack([mixtures(40, [0, 1]), mixtures(40, [2, 3])])
    y = np.repeat(["a", "b"], 40)
    pipeline = make_pipeline(LpINMF(4), RbfSVM(10)).fit(X[::2], y[::2])
    assert pipeline.score(X[1::2], y[1::2]) >= 0.85


@solvers
@pytest.mark.parametrize("p", [None, 1, 0.5, 0.2])
def test_a_stream_finds_a_basis_nearly_as_good_as_batch_nmf(solver, p):
    V, unseen = mixtures(300), mixtures(50, seed=1)
    basis = LpINMF(6, p=p, solver=solver, batch_size=16, max_iter=150)
    for batch in np.array_split(V, 6):
        basis.partial_fit(batch)
    reference = NMF(6, max_iter=2000, tol=1e-3, random_state=0).fit(V)
    assert basis.n_samples_seen_ == 300
    assert basis.components_.min() >= 0
    assert np.linalg.norm(basis.components_, axis=1) == pytest.approx(1, abs=1e-5)
    assert error(basis.components_, unseen) < error(reference.components_, unseen) + 0.03


@solvers
def test_the_stream_improves_on_the_basis_that_started_it(solver):
    basis = LpINMF(6, solver=solver, batch_size=16).fit(mixtures(12, [0, 1, 2, 3]))
    before = error(basis.components_, mixtures(50, seed=2))
    basis.partial_fit(mixtures(400, seed=1))
    assert error(basis.components_, mixtures(50, seed=2)) < 0.7 * before


@solvers
def test_the_history_is_the_sum_over_the_samples_and_their_codes(solver):
    V = mixtures(41)
    basis = LpINMF(6, solver=solver).fit(V[:40])
    H = basis.codes_
    assert pytest.approx(H.T @ V[:40], rel=1e-3) == basis.A_
    H = np.vstack([H, basis.partial_fit(V[40:]).codes_])
    assert pytest.approx(H.T @ V, rel=0.02) == basis.A_
    assert pytest.approx(H.T @ H, rel=0.04, abs=1e-4) == basis.B_


@solvers
@pytest.mark.parametrize("p", [1, 0.5, 0.2])
def test_the_penalty_makes_codes_sparse(solver, p):
    def zeros(p):
        return np.mean(LpINMF(6, p=p, lam=0.05, solver=solver).fit(mixtures(100)).codes_ < 1e-4)

    assert zeros(p) > zeros(None) + 0.05


def test_the_multiplicative_rules_are_the_papers():
    rng = np.random.default_rng(0)
    W, A, v, h = rng.random((8, 3)), rng.random((8, 3)), rng.random((8, 1)), rng.random((3, 1))
    B = h @ h.T + np.eye(3)
    assert np.allclose(multiplicative.update_basis(W.T, A.T, B).T, W * A / (W @ B))
    expected = h * (W.T @ v) / (W.T @ W @ h + 0.1 * 0.5 * h**-0.5)
    multiplicative.update_codes(h, W.T @ W, W.T @ v, 0.1, 0.5, sweeps=1)
    assert h == pytest.approx(expected)


@given(st.floats(-1, 3), st.floats(0, 2), st.sampled_from([0.5, 1.0]) | st.floats(0.01, 1))
def test_shrinking_finds_the_penalised_minimum(z, mu, p):
    def cost(h):
        return (h - z) ** 2 / 2 + mu * h**p

    found = np.empty(1, np.float32)
    shrink(np.float32([z]), mu, p, found)
    assert found[0] >= 0
    assert cost(float(found[0])) <= cost(np.linspace(0, 3, 3001)).min() + 1e-5


def test_a_projection_is_the_pseudo_inverse_whatever_else_is_in_the_batch():
    V = mixtures(50)
    basis = LpINMF(6).fit(V)
    expected = V @ np.linalg.pinv(basis.components_.astype(float))
    assert basis.transform(V) == pytest.approx(expected)
    assert basis.transform(V[3:4]) == pytest.approx(expected[3:4])


def test_the_orthonormal_projection_keeps_distances_between_reconstructions():
    V = mixtures(50)
    basis = LpINMF(4).fit(V)
    rebuilt = basis.inverse_transform(basis.transform(V))
    points = V @ basis.projection(orthonormal=True)
    expected = np.linalg.norm(rebuilt - rebuilt[0], axis=1)
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx(expected)


@solvers
def test_the_rank_grows_from_one_sample(solver):
    basis = LpINMF(4, solver=solver, max_iter=5)
    ranks = [len(basis.partial_fit([v]).components_) for v in mixtures(10)]
    assert ranks == [1, 2, 3, 4, 4, 4, 4, 4, 4, 4]


def test_an_update_leaves_the_earlier_basis_as_a_reader_saw_it():
    basis = LpINMF(6).fit(mixtures(50))
    held, copy = basis.components_, basis.components_.copy()
    basis.partial_fit(mixtures(50, seed=1))
    assert np.array_equal(held, copy)
    assert not np.array_equal(basis.components_, copy)


@solvers
@pytest.mark.parametrize("level", [0.0, 1.0])
def test_blank_and_identical_samples_leave_a_finite_basis(solver, level):
    blank = np.full((20, 60), level)
    basis = LpINMF(6, solver=solver).partial_fit(blank).partial_fit(blank)
    assert np.isfinite(basis.transform(mixtures(5))).all()


def test_atoms_that_blank_samples_left_unused_come_back():
    basis = LpINMF(6, batch_size=16).fit(np.zeros((20, 60))).partial_fit(mixtures(600))
    assert error(basis.components_, mixtures(50, seed=1)) < 0.2


def test_rehearsal_frees_the_basis_from_the_first_class():
    first, second = mixtures(2000, [0, 1]), mixtures(100, [2, 3, 4, 5])
    basis = LpINMF(6, batch_size=32).fit(first).partial_fit(second)
    before = error(basis.components_, second)
    basis.rehearse(np.random.default_rng(0).permutation(np.vstack([first[:100], second])), 3)
    assert error(basis.components_, second) < before / 2
    assert error(basis.components_, first[-50:]) < 0.05
    assert basis.n_samples_seen_ == 2100


@pytest.mark.parametrize("p", [0, 1.5, -1])
def test_an_exponent_outside_the_range_is_refused(p):
    with pytest.raises(ValueError, match="'p' parameter"):
        LpINMF(p=p).fit(mixtures(5))
