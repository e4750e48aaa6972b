"""Which rows the samples get."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sarstream import simulate
from sarstream.features import SarFeatures
from sarstream.runtime.training_set import TrainingSet

IMAGES, _ = simulate(6, classes=2, size=32)
FEATURES = SarFeatures(ground=2.0)
OWN = FEATURES.transform(IMAGES).astype(np.float16)
LABELS = st.dictionaries(st.integers(0, len(IMAGES) - 1), st.sampled_from(["a", "b", None]))


def empty():
    return TrainingSet(12, OWN.shape[1], FEATURES)


@settings(max_examples=25)
@given(st.lists(LABELS, min_size=1, max_size=3))
def test_rows_computed_on_demand_are_those_of_learning_the_same_samples_at_once(history):
    followed, read = empty(), []
    for labels in history:
        for id in list(followed.vectors):
            if id not in labels or followed.labels.get(id) != labels[id]:
                followed.remove(id)
        for id in labels.keys() - followed.vectors.keys():
            followed.add(id, OWN[id : id + 1], labels[id])
        followed.augment(lambda ids: ((id, IMAGES[id]) for id in ids))
    followed.revision += 1
    followed.augment(lambda ids: read.extend(ids) or ())
    assert not read

    describe = empty().describer(list(labels.values()))
    for id, label in labels.items():
        assert np.array_equal(followed.remove(id), describe(IMAGES[id], label))
