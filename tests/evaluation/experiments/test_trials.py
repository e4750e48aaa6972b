from collections import Counter

import numpy as np
import pytest

from sarstream.evaluation.experiments import trials

LABELS = np.repeat(list("abcdefghij"), 60)


@pytest.mark.parametrize("order", [trials.shuffled, trials.two_classes_at_a_time])
def test_every_chip_arrives_once_in_an_order_that_the_seed_sets(order):
    first, second = (np.concatenate(order(LABELS, seed)).tolist() for seed in (0, 1))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(600))


def test_each_batch_brings_two_new_classes():
    assert [len(set(LABELS[batch])) for batch in trials.two_classes_at_a_time(LABELS, 0)] == [2] * 5


def test_few_chips_means_ten_a_class():
    assert set(Counter(LABELS[np.concatenate(trials.few_of_each(LABELS, 0))]).values()) == {10}


def test_each_class_is_rare_once_with_the_chips_it_has_when_all_are_rare():
    rare = []
    for seed in range(3):
        kept = np.concatenate(trials.few_of_some(LABELS, seed))
        names = [name for name, count in Counter(LABELS[kept]).items() if count == 10]
        assert set(kept) >= set(np.concatenate(trials.few_of_each(LABELS, seed)))
        rare += names
    assert sorted(rare) == list("abcdefghij")
