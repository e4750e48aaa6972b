import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from sarstream.learning.dictionary.baselines import lasso_by_lars
from sarstream.learning.dictionary.lasso import lasso_by_descent


def by_descent(Q, c, lam):
    Z = np.zeros((1, len(c)))
    lasso_by_descent(Q, c[None], Z, lam, 1e-12, 100_000)
    return Z[0]


both = pytest.mark.parametrize("solve", [by_descent, lasso_by_lars])


@both
@pytest.mark.parametrize("atoms", [10, 60, 400])
@pytest.mark.parametrize("lam", [0.1, 3.0, 1000.0])
def test_codes_match_scikit_learns_lasso(solve, atoms, lam):
    rng = np.random.default_rng(atoms)
    D, x = rng.normal(size=(25, atoms)), rng.normal(size=25)
    peer = Lasso(lam / 2 / len(x), fit_intercept=False, tol=1e-12, max_iter=100_000).fit(D, x)
    assert solve(D.T @ D, D.T @ x, lam) == pytest.approx(peer.coef_, abs=1e-6)


@both
@given(seed=st.integers(0, 10**6), length=st.integers(1, 12), lam=st.floats(0.01, 2))
def test_codes_are_optimal_among_twin_and_empty_atoms(solve, seed, length, lam):
    rng = np.random.default_rng(seed)
    D = rng.normal(size=(length, 15))
    D = np.hstack([D, D[:, :8], np.zeros((length, 1))])
    Q, c = D.T @ D, D.T @ rng.normal(size=length)
    z = solve(Q, c, lam)
    slack = c - Q @ z
    assert np.abs(slack).max() <= lam / 2 + 1e-6
    assert slack[z != 0] == pytest.approx(lam / 2 * np.sign(z[z != 0]), abs=1e-6)
