from functools import cache

import numpy as np
import pytest

from sarstream import Model, Trainer, simulate
from sarstream.evaluation.simulated_sets import ground_cover
from tests.runtime.small import accuracy, answers, chips, preset


def label(trainer, truth, count, never=()):
    skipped, goal = set(), len(trainer.labels) + count
    while len(trainer.labels) < goal:
        for suggestion in trainer.suggest(min(5, goal - len(trainer.labels)), skipped):
            if truth[suggestion["id"]] in never:
                skipped.add(suggestion["id"])
            else:
                trainer.relabel([suggestion["id"]], truth[suggestion["id"]])


def pooled(images, labels):
    trainer = Trainer(preset(rank=48, C=10.0))
    return trainer, dict(zip(trainer.pool(images), labels, strict=True))


@cache
def taught():
    trainer, truth = pooled(*chips(200))
    label(trainer, truth, 40)
    return trainer, truth, trainer.retrain()


def test_a_few_labels_spread_to_most_of_the_pool():
    trainer, truth, model = taught()
    right = [truth[id] == inferred for id, inferred in trainer.inferred.items()]
    assert len(right) > 400
    assert np.mean(right) > 0.97
    assert accuracy(model) > 0.95
    assert trainer.chips_in_basis == 800


def test_an_inferred_label_is_never_counted_or_shown_as_given():
    trainer, _, model = taught()
    model = Model.from_bytes(model.to_bytes())
    assert sum(model.counts.values()) == len(trainer.labels) == 40
    vector = model.describe(chips(200)[0][:1])[0]
    assert {id for id, _ in model.nearest(vector, 10)} <= trainer.labels.keys()


def test_inferred_labels_follow_the_given_ones_and_never_outweigh_them():
    images, labels = chips(200)
    trainer, truth = pooled(images, labels)
    label(trainer, truth, 40)
    trainer.relabel([id for id, name in trainer.labels.items() if name == "tank"], "renamed")
    trainer.remove([id for id, name in trainer.labels.items() if name == "truck"])
    assert set(trainer.inferred.values()) == {"renamed", "carrier", "bulldozer"}
    odd = next(id for id, name in trainer.inferred.items() if name == "carrier")
    trainer.relabel([odd], "bulldozer")
    assert answers(trainer.retrain(), [images[odd - 1]]) == ["bulldozer"]


def test_a_class_that_nobody_labels_stays_unknown():
    trainer, truth = pooled(*chips(200))
    label(trainer, truth, 40, never=["truck"])
    assert sum(truth[id] == "truck" for id in trainer.inferred) < 20
    strangers = [x for x, name in zip(*chips(25, seed=1), strict=True) if name == "truck"]
    assert np.mean([answer["unknown"] for answer in trainer.retrain().classify(strangers)]) > 0.7


def test_labels_do_not_spread_where_chips_form_no_chains():
    trainer, truth = pooled(*ground_cover(40))
    label(trainer, truth, 20)
    trainer.retrain()
    label(trainer, truth, 20)
    assert not trainer.inferred
    assert set(trainer.labels.values()) == set(truth.values())


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_a_tiny_pool_of_equal_chips_can_be_labelled_to_its_end(size):
    trainer = Trainer(preset())
    ids = trainer.pool(simulate(1, classes=1)[0] * size)
    assert trainer.retrain() is None
    for n in range(size):
        [suggestion] = trainer.suggest(1)
        trainer.relabel([suggestion["id"]], "ab"[n % 2])
        trainer.retrain()
    assert trainer.labels.keys() == set(ids)
    assert trainer.suggest() == []


def test_a_basis_that_new_weights_start_learns_the_pool_too():
    images, labels = chips(50)
    trainer = Trainer(preset(rank=24, weights={"object": 1.0, "shape": 1.0}))
    trainer.pool(images[8:])
    trainer.learn(images[:8], labels[:8])
    trainer.retrain()
    assert trainer.engine.basis.n_samples_seen_ == len(images)
