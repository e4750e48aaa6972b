import numpy as np

from sarstream.learning import suspicion as module
from sarstream.learning.references import References


def test_a_large_set_has_the_same_worst_suspects_as_if_all_were_compared_in_full(monkeypatch):
    rng = np.random.default_rng(0)
    truth, ids = rng.integers(4, size=9000), np.arange(9000)
    points = (rng.normal(size=(9000, 9)) + 6 * np.eye(9)[truth]).astype(np.float32)
    points[:, -1] = 0
    y = np.where(ids < 50, (truth + 1) % 4, truth)
    references = References.of(points[:3000], ids[:3000], y[:3000], np.int8)

    def worst():
        scores, suggested = module.suspicion(references, 50, points[:, :-1], ids, y)
        order = np.argsort(-scores)[:50]
        return order, scores[order], suggested[order]

    monkeypatch.setattr(module, "EXACT", 500)
    found, scores, suggested = worst()
    monkeypatch.setattr(module, "EXACT", len(y))
    assert sorted(found) == list(range(50)) and (suggested == truth[found]).all()
    np.testing.assert_allclose(scores, worst()[1], atol=1e-4)
