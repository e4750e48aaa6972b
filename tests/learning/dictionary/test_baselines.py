import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import check_estimator

from sarstream.learning import SRC, KernelSRC


@pytest.mark.parametrize("method", [SRC(), KernelSRC()])
def test_passes_scikit_learns_checks(method):
    check_estimator(method, on_skip=None)


def test_src_picks_the_class_with_the_least_residual():
    X, y = make_blobs(90, 12, centers=3, cluster_std=12, random_state=0)
    centre = X[:60].mean(axis=0)
    D, expected = normalize(X[:60] - centre).T, []
    for x in normalize(X[60:] - centre):
        z = Lasso(0.1 / 2 / 12, fit_intercept=False, tol=1e-10, max_iter=10**5).fit(D, x).coef_
        expected.append(np.argmin([np.linalg.norm(x - D @ (z * (y[:60] == k))) for k in range(3)]))
    assert SRC(0.1).fit(X[:60], y[:60]).predict(X[60:]).tolist() == expected


def test_the_kernel_separates_rings_that_src_cannot():
    train, test = (make_circles(200, noise=0.05, factor=0.4, random_state=s) for s in range(2))
    assert KernelSRC(gamma=5).fit(*train).score(*test) > 0.97
    assert SRC().fit(*train).score(*test) < 0.7
