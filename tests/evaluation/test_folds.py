import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.errors import BadInput
from sarstream.evaluation.folds import assign_folds


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=25), st.integers(2, 5))
def test_linked_chips_share_a_fold_and_no_fold_is_empty(pairs, count):
    folds = assign_folds(list("aab" * 10), pairs, count)
    assert all(folds[one] == folds[other] for one, other in pairs)
    assert set(folds) == set(range(count))


def test_each_class_is_spread_evenly():
    labels = np.array(list("a" * 40 + "b" * 5 + "c" * 15))
    folds = assign_folds(labels, [], 5)
    assert [set(np.bincount(folds[labels == name])) for name in "abc"] == [{8}, {1}, {3}]


def test_too_few_groups_are_refused():
    with pytest.raises(BadInput, match="2 parts, too few for 3"):
        assign_folds("abab", [(0, 1), (2, 3)], 3)
