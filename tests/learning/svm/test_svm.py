import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from sarstream.learning import RbfSVM
from sarstream.learning.distances import lift, squared_distances
from sarstream.learning.svm.one_vs_one import OneVsOne, TooManySupportVectors
from sarstream.runtime.presets import load_preset


def blobs(count, classes):
    X, y = make_blobs(count, 5, centers=classes, cluster_std=4, random_state=0)
    return (X / 10).astype(np.float32), y


def grouped(y):
    return {label: np.flatnonzero(y == label) for label in np.unique(y)}


def pair_values(predictor, support, X):
    """Return the decision values in the layout of libsvm's."""
    first, second = np.triu_indices(len(predictor.alphas), 1)
    return predictor.decisions(squared_distances(X, lift(support)))[:, first, second]


def libsvm_values(X, y, queries, **settings):
    values = SVC(decision_function_shape="ovo", **settings).fit(X, y).decision_function(queries)
    return -values[:, None] if values.ndim == 1 else values


def test_it_passes_scikit_learns_checks():
    check_estimator(RbfSVM(), on_skip=None)


@pytest.mark.parametrize(("count", "classes"), [(1500, 2), (2400, 6), (200, 20)])
def test_labels_and_decision_values_agree_with_libsvm(count, classes):
    X, y = blobs(count + 500, classes)
    X, y, unseen = X[:count], y[:count], X[count:]
    ours = RbfSVM(10, gamma=2.0, tol=1e-4).fit(X, y)
    values = pair_values(ours.predictor_, X[ours.support_], unseen)
    assert values == pytest.approx(libsvm_values(X, y, unseen, C=10, gamma=2, tol=1e-4), abs=5e-3)
    peer = SVC(C=10, gamma=2, tol=1e-4).fit(X, y)
    assert np.array_equal(ours.predict(unseen), peer.predict(unseen))


def test_samples_far_from_the_origin_lose_no_precision():
    X, y = blobs(300, 3)
    X = X.astype(float) + 1e4
    assert np.array_equal(RbfSVM().fit(X, y).predict(X), SVC().fit(X, y).predict(X))


def test_a_class_that_beats_all_others_has_the_only_positive_score():
    X, y = blobs(400, 5)
    ours = RbfSVM().fit(X, y)
    scores = ours.decision_function(X)
    clear = scores.max(axis=1) > 0
    assert clear.mean() > 0.95
    assert ((scores > 0).sum(axis=1) == clear).all()
    assert np.array_equal(scores.argmax(axis=1)[clear], ours.predict(X)[clear])


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_after_any_changes_the_pairs_are_those_of_a_fresh_fit(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(1000, 4)
    live, pairs = rng.random(len(y)) < 0.7, OneVsOne(C=5, gamma=2, tol=1e-4)
    for _ in range(4):
        live ^= rng.random(len(y)) < rng.choice([0, 0.002, 0.2])
        y = np.where(rng.random(len(y)) < rng.choice([0, 0.003]), rng.integers(4, size=len(y)), y)
        keys = np.flatnonzero(live & (y != rng.integers(8)))
        pairs = pairs.updated(X[keys], keys, grouped(y[keys]))
    predictor, support = pairs.predictor(keys)
    expected = libsvm_values(X[keys], y[keys], X, C=5, gamma=2, tol=1e-4)
    assert pair_values(predictor, X[keys][support], X) == pytest.approx(expected, abs=0.01)


def test_only_the_pairs_that_a_change_can_move_are_solved_again():
    X, y = blobs(400, 4)
    keys = np.arange(400)
    before = OneVsOne(C=5, gamma=2).updated(X, keys, grouped(y))

    def solved_again(kept):
        after = before.updated(X[kept], keys[kept], grouped(y[kept]))
        return {names for names, pair in after.solved.items() if pair is not before.solved[names]}

    support = before.predictor(keys)[1]
    assert not solved_again(np.isin(keys, support))
    expected = {names for names, pair in before.solved.items() if support[0] in pair.keys}
    assert solved_again(keys != support[0]) == expected


@pytest.mark.parametrize("steps", [1, 40], ids=["at once", "gradually"])
@pytest.mark.parametrize("direction", [1, -1], ids=["growing", "shrinking"])
def test_with_the_shipped_settings_a_pair_follows_its_class_weights(steps, direction):
    """One class gains or loses rows that are no support vectors, so only the weights change."""
    rng = np.random.default_rng(0)
    X = np.float32(rng.normal([[0, 0]] * 100 + [[0.3, 0]] * 100, 0.25))
    y = np.repeat([0, 1], 100)
    svms = load_preset("sar").make_engine(0, {}).svms.pairs
    settings = {"C": svms.C, "gamma": svms.gamma, "tol": 1e-4}
    # Repeats of the row that lies deepest in class 0 stay outside the margin at any weight.
    deepest = np.argmax(libsvm_values(X, y, X, class_weight={1: 4}, **settings))
    queries, X, y = X, np.vstack([X, X[[deepest] * 300]]), np.r_[y, [0] * 300]

    for count in np.linspace(200, 500, steps + 1).astype(int)[::direction]:
        keys = np.arange(count)
        svms = svms.updated(X[keys], keys, grouped(y[keys]))
        ratio = (count - 100) / 100
        assert svms.solved[0, 1].costs == pytest.approx((svms.C, svms.C * ratio), rel=0.021)
    predictor, support = svms.predictor(keys)
    expected = libsvm_values(X[keys], y[keys], queries, class_weight={1: ratio}, **settings)
    gaps = np.abs(pair_values(predictor, X[support], queries) - expected)
    assert gaps.mean() < svms.tol


def test_new_class_weights_do_not_solve_a_pair_again_whose_weights_are_below_them():
    X, y = np.float32([[0], [3]] + [[-0.01]] * 50), np.array([0, 1] + [0] * 50)
    svms = OneVsOne(C=10, gamma=2, tol=0.1, balanced=True)
    before = svms.updated(X[:2], np.arange(2), grouped(y[:2]))
    assert before.updated(X, np.arange(52), grouped(y)).solved[0, 1] is before.solved[0, 1]


def test_moved_rows_are_all_checked_again():
    X, y = blobs(800, 2)
    keys, moved = np.arange(800), X * np.float32([3, 1, 0, 1, 0.2])
    pairs = OneVsOne(C=5, gamma=2, tol=1e-4).updated(X, keys, grouped(y))
    predictor, support = pairs.invalidated().updated(moved, keys, grouped(y)).predictor(keys)
    expected = libsvm_values(moved, y, moved, C=5, gamma=2, tol=1e-4)
    assert pair_values(predictor, moved[support], moved) == pytest.approx(expected, abs=0.01)


def test_a_pair_stops_at_its_limit_of_support_vectors():
    X, _ = blobs(400, 2)
    with pytest.raises(TooManySupportVectors):
        OneVsOne(C=5, gamma=2, max_support=50).updated(
            X, np.arange(400), grouped(np.arange(400) % 2)
        )
