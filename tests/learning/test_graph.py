import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sarstream.learning.asking import by_cover, by_reach
from sarstream.learning.graph import NEIGHBOURS, NeighbourGraph
from sarstream.learning.ridge import KernelRidge
from sarstream.learning.spreading import Spreading, margins

POINTS = np.random.default_rng(0).normal(size=(60, 2, 5)).astype(np.float32)


def chains(*lengths):
    return sparse.csr_array(
        sparse.block_diag([sparse.eye(n, k=1) + sparse.eye(n, k=-1) for n in lengths])
    )


@given(st.lists(st.sets(st.integers(0, 59), min_size=1), min_size=1, max_size=4))
def test_a_graph_that_follows_changes_has_the_true_nearest_neighbours(steps):
    graph = NeighbourGraph(5)
    for step in steps:
        ids = np.array(sorted(step))
        graph.update(ids, POINTS[np.setdiff1d(ids, graph.ids)])
    for id, found in zip(ids, graph.neighbours, strict=True):
        others = ids[ids != id]
        squares = np.square(POINTS[others] - POINTS[id, 0]).sum(axis=2).min(axis=1)
        assert found[found >= 0].tolist() == others[squares.argsort()][:NEIGHBOURS].tolist()
    weights = graph.weights().toarray()
    assert np.allclose(weights, weights.T)
    assert (weights >= 0).all()


def test_a_label_travels_along_its_chain_and_no_further():
    spreading = Spreading(chains(20, 20, 20), np.array([0, 10, 25]), np.array([0, 0, 1]), 2)
    assert spreading.scores[:40].argmax(axis=1).tolist() == [0] * 20 + [1] * 20
    assert margins(spreading.scores)[:40].min() > 0.3
    assert not spreading.scores[40:].any()
    assert (margins(spreading.held_out_scores()) > 0).tolist() == [True, True, False]


def test_asking_turns_to_each_chain_before_it_returns_to_one():
    spreading = Spreading(chains(10, 10, 10), np.array([0]), np.array([0]), 2)
    order = list(by_reach(1 - margins(spreading.scores), spreading.reach, np.arange(1, 30)))
    assert {node // 10 for node in order[:2]} == {1, 2}
    assert sorted(order) == list(range(1, 30))


def test_asking_covers_each_group_that_has_no_label():
    centres = np.repeat(10 * np.eye(5), 12, axis=0).astype(np.float32)
    points = POINTS[:, 0] + centres
    order = list(by_cover(points, np.ones(60), points[:12]))
    assert {node // 12 for node in order[:4]} == {1, 2, 3, 4}
    assert sorted(order) == list(range(60))


def test_the_held_out_scores_of_kernel_ridge_are_those_of_a_fit_without_the_point():
    points, y = POINTS[:, 0], np.arange(60) % 3
    without = KernelRidge(points[1:], y[1:], 3, 0.2).scores(points[:1])[0]
    assert np.allclose(KernelRidge(points, y, 3, 0.2).held_out_scores[0], without, atol=1e-4)
