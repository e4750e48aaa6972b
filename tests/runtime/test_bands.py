"""A preset with bands uses all of them."""

import numpy as np
import pytest

from sarstream.evaluation.simulator import class_shape, render
from sarstream.runtime.model import Model
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer
from sarstream.runtime.warm_up import warm_up_features, warm_up_training

SMALL = {"engine": {"rank": 32, "max_iter": 5}}
DUAL = load_preset("sar", SMALL | {"input": {"bands": ["VV", "VH"]}})
LABELS = ["a", "b"] * 50


def dual(second_shape, ratio, rng):
    """Return a chip of any gain, whose first band always shows the same object."""
    pose, shapes = rng.uniform(0, 2 * np.pi), (class_shape(0), class_shape(second_shape))
    bands = [render(shape, pose, 64, rng) for shape in shapes]
    return np.dstack(bands) * np.float32([1, ratio]) * np.float32(rng.lognormal(0, 1))


@pytest.mark.parametrize(
    "classes",
    [{"a": (0, 0.3), "b": (1, 0.3)}, {"a": (0, 0.3), "b": (0, 0.4)}],
    ids=["second band", "ratio"],
)
def test_classes_that_are_alike_in_the_first_band_are_told_apart(classes):
    rng = np.random.default_rng(0)
    images = [dual(*classes[label], rng) for label in LABELS]

    def accuracy(preset, **options):
        trainer = Trainer(preset)
        trainer.learn(images[:60], LABELS[:60], scale="amplitude", **options)
        model = Model.from_bytes(trainer.retrain().to_bytes())
        found = model.classify(images[60:], scale="amplitude", **options)
        return np.mean(np.array([answer["label"] for answer in found]) == LABELS[60:])

    assert accuracy(DUAL) >= 0.95
    assert accuracy(load_preset("sar", SMALL), band=1) < 0.75


def test_the_object_is_located_once_for_all_bands():
    chip = np.ones((96, 96, 2), np.float32)
    chip[44:52, 34:42, 0] = chip[44:52, 54:62, 1] = 8
    features = DUAL.make_features()
    first, second = np.hsplit(features.picture(features.transform([chip])[0]), 2)
    assert second.sum(axis=0).argmax() - first.sum(axis=0).argmax() == pytest.approx(10, abs=2)


@pytest.mark.parametrize("bands", [["VV"], ["HH", "HV", "VV"]])
def test_any_number_of_bands_warms_up_and_finds_blank_chips_unknown(bands):
    preset = load_preset("sar", SMALL | {"input": {"bands": bands}})
    warm_up_features(preset)
    warm_up_training(preset)
    rng, trainer = np.random.default_rng(0), Trainer(preset)
    images = [np.dstack([render(class_shape(k % 2), k, 64, rng) for _ in bands]) for k in range(8)]
    trainer.learn(images, LABELS[:8], scale="amplitude")
    model = trainer.retrain()
    assert model.classify([np.zeros((64, 64, len(bands)), np.uint8)])[0]["unknown"]
    assert model.basis_pictures()[0].shape == (32, 32 * len(bands))
