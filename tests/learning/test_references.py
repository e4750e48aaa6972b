import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.learning.novelty import fit_radius
from sarstream.learning.references import References


def exact(points, ids, y):
    return References.of(np.pad(points, [(0, 0), (0, 1)]), ids, y, np.int16)


@given(st.integers(0, 2**32), st.integers(1, 5))
def test_neighbours_are_other_samples_each_at_its_nearest_row(seed, count):
    rng = np.random.default_rng(seed)
    points, ids = rng.normal(size=(40, 3)), rng.integers(12, size=40)
    references = exact(points, ids, ids % 3)
    apart = np.linalg.norm(points - points[0], axis=1)
    by_sample = sorted((apart[ids == sample].min(), sample) for sample in set(ids))

    nearest = references.nearest(points[0], count)
    assert [sample for sample, _ in nearest] == [sample for _, sample in by_sample[:count]]
    for k, found in enumerate(references.neighbours(points[:1], ids[:1], count)[0]):
        expected = [distance for distance, sample in by_sample[1:] if sample % 3 == k]
        assert found == pytest.approx([*expected, *[np.inf] * count][:count], abs=2e-3)


@pytest.mark.parametrize("repeats", [1, 2, 30])
def test_the_radius_takes_in_new_chips_however_often_the_old_were_repeated(repeats):
    rng = np.random.default_rng(0)
    centres = 0.35 * np.eye(8)[:2]
    y = np.tile(np.arange(100) % 2, repeats)
    points = np.tile(0.1 * rng.normal(size=(100, 8)), (repeats, 1)) + centres[y]
    points += 0.002 * rng.normal(size=points.shape)
    ids, sure = np.arange(len(y)), np.ones((100, 2), np.float32)
    references = exact(points, ids, y)
    radius = fit_radius(
        references, points[:100], ids[:100], y[:100], sure, np.ones(2), doubt=0.5, known_share=0.97
    )

    def unknown(centre):
        new = 0.1 * rng.normal(size=(300, 8)) + centre
        return np.mean(references.distances(new).min(axis=1) > radius**2)

    assert unknown(centres[0]) < 0.1
    assert unknown(0.7 * np.eye(8)[2]) > 0.9
