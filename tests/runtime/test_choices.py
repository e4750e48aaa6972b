"""The default preset fits itself to the chips that it is given."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from sarstream.evaluation import simulated_sets
from sarstream.formats import Chip
from sarstream.runtime.model import Model
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer
from tests.runtime.small import answers, trained

ground_cover, aircraft = cache(simulated_sets.ground_cover), cache(simulated_sets.aircraft)


def taught(images, labels, calibrated=False, **engine):
    engine = {"rank": 32, "max_iter": 5, **engine}
    trainer = Trainer(load_preset("sar", {"engine": engine, "input": {"calibrated": calibrated}}))
    trainer.learn(images, labels, scale="amplitude")
    return trainer


def accuracy(model, images, labels):
    return np.mean(answers(model, [Chip(image, radar=True) for image in images]) == labels)


@pytest.mark.parametrize(
    ("data", "description", "least"), [(ground_cover, "texture", 0.88), (aircraft, "shape", 0.6)]
)
def test_the_description_that_suits_the_chips_is_chosen(data, description, least):
    model = Model.from_bytes(taught(*data(30)).retrain().to_bytes())
    fixed = taught(*data(30), weights={"object": 1.0}, gamma=2.0).retrain()
    weights = model.choices["weights"]
    assert weights[description] == max(weights.values())
    assert fixed.choices == {"weights": {"object": 1.0}, "gamma": 2.0}
    assert accuracy(model, *data(20, seed=1)) > least > accuracy(fixed, *data(20, seed=1))


def test_a_description_without_weight_is_not_computed_and_stored_vectors_still_serve():
    trainer = trained(weights={"texture": 1.0})
    model, images = trainer.retrain(), ground_cover(30)[0][:5]
    narrow, whole = model.features.transform(images), trainer.features.transform(images)
    assert not narrow[:, trainer.features.layout["object"].columns].any()
    assert model.predictions(narrow) == model.predictions(whole)
    assert len(model.references.ids) == len(trainer)  # Augmentations would only repeat their chips.


@pytest.mark.parametrize("description", ["object", "shape", "texture", "level"])
def test_any_description_alone_has_pictures_and_finds_a_black_chip_unknown(description):
    model = taught(*ground_cover(5), calibrated=True, weights={description: 1.0}).retrain()
    seen, rebuilt = model.reconstruction(model.describe(aircraft(30)[0][:1])[0])
    assert seen.ndim == 2 and seen.any()
    assert {picture.shape for picture in [rebuilt, *model.basis_pictures()]} == {seen.shape}
    assert model.classify([np.zeros((64, 64), np.uint8)])[0]["unknown"]


def test_only_calibrated_chips_are_told_apart_by_their_level():
    speckle = np.random.default_rng(0).rayleigh(size=(80, 32, 32)).astype(np.float32)
    images, labels = speckle * np.float32([[[1]], [[1.5]]] * 40), ["dark", "bright"] * 40
    calibrated, plain = (taught(images[:40], labels[:40], c).retrain() for c in (True, False))
    assert accuracy(calibrated, images[40:], labels[40:]) == 1
    assert answers(plain, images[40:]).tolist() == answers(plain, 7 * images[40:]).tolist()


def test_a_choice_survives_a_restart():
    images, labels = ground_cover(30)
    first = taught(images, labels)
    first.retrain()
    second = Trainer(first.preset, first.checkpoint())
    vectors = second.describe(images, labels, scale="amplitude")
    second.add(range(1, len(labels) + 1), vectors, labels)
    model = second.retrain()
    assert model.choices == first.retrain().choices
    assert accuracy(model, *ground_cover(20, seed=1)) > 0.88


def test_the_choice_is_steady_while_more_of_the_same_arrives():
    trainer = taught(*aircraft(30))
    chosen = [trainer.retrain().choices]
    for seed in range(1, 6):
        trainer.learn(*aircraft(6, seed))
        chosen.append(trainer.retrain().choices)
    assert sum(old != new for old, new in pairwise(chosen)) <= 1


def test_near_duplicates_do_not_make_a_model_sure_of_itself():
    images, labels = aircraft(20)
    rng = np.random.default_rng(0)
    copies = [simulated_sets.near_duplicate(image, rng) for _ in range(4) for image in images]
    found = taught(images + copies, labels * 5).retrain().classify(aircraft(30, seed=1)[0])
    right = np.array([answer["label"] for answer in found]) == aircraft(30, seed=1)[1]
    assert right.mean() < 0.9
    assert np.mean([answer["confidence"] for answer in found]) == pytest.approx(
        right.mean(), abs=0.1
    )
    assert np.mean([answer["unknown"] for answer in found]) < 0.1
