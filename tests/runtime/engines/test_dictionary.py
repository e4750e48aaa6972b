import numpy as np
import pytest

from sarstream.errors import BadInput
from sarstream.formats import decode, to_npy
from sarstream.runtime.model import Model
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer
from tests.textures import textures

both = pytest.mark.parametrize("name", ["optical", "optical-paper"])


def trained(name, images, labels, **engine):
    trainer = Trainer(load_preset(name, {"engine": engine}))
    trainer.learn(images, labels)
    return trainer


def accuracy(model, images, labels):
    return np.mean([p["label"] == x for p, x in zip(model.classify(images), labels, strict=True)])


@both
@pytest.mark.parametrize("shape", [(32, 40), (128, 160)])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_infrared_sizes_and_depths_are_learned(name, shape, depth):
    def saved(images, labels):
        low, high = (0, 255) if depth is np.uint8 else (7000, 7600)
        files = [to_npy((low + image * (high - low)).astype(depth)) for image in images]
        return [decode(file, radar=False).pixels for file in files], labels

    model = trained(name, *saved(*textures(5, shape))).retrain()
    assert accuracy(model, *saved(*textures(3, shape, seed=1))) >= 0.9


@both
def test_it_starts_from_two_chips_and_follows_classes_that_come_and_go(name):
    trainer = trained(name, *textures(1, classes=["gravel", "cloud"]))
    assert accuracy(trainer.retrain(), *textures(3, seed=1, classes=["gravel", "cloud"])) == 1

    trainer.learn(*textures(8, seed=2, classes=["gravel", "cloud"]))
    trainer.retrain()
    (newcomer,) = trainer.learn(*textures(1, seed=3, classes=["reeds"]))
    reeds, _ = textures(3, seed=4, classes=["reeds"])
    assert accuracy(trainer.retrain(), reeds, ["reeds"] * 3) == 1

    trainer.relabel([newcomer], ["rushes"])
    assert accuracy(trainer.retrain(), reeds, ["rushes"] * 3) == 1

    trainer.remove([newcomer])
    assert trainer.retrain().classes == ("cloud", "gravel")


@both
def test_flat_images_cannot_put_nan_into_a_model(name):
    flats = [np.full((32, 40), level, np.uint8) for level in (0, 0, 9, 9, 200, 255)]
    model = trained(name, flats, list("ababab")).retrain()
    chances, novelty = model.assess(model.describe(flats + textures(1)[0]))
    assert np.isfinite(chances).all()
    assert np.isfinite(novelty).all()


@both
def test_other_textures_are_unknown_and_known_textures_are_confident(name):
    model = trained(name, *textures(12)).retrain()
    others = [np.zeros((32, 40)), np.kron(np.eye(4), np.ones((8, 10)))]
    assert all(answer["unknown"] for answer in model.classify(others))
    answers = model.classify(textures(5, seed=1)[0])
    assert np.mean([answer["unknown"] for answer in answers]) <= 0.15
    assert np.mean([answer["confidence"] for answer in answers]) > 0.8


@both
def test_a_saved_model_answers_alike_and_shows_its_atoms(name):
    model = trained(name, *textures(6)).retrain()
    loaded, images = Model.from_bytes(model.to_bytes()), textures(1, seed=1)[0]
    assert loaded.classify(images) == model.classify(images)
    seen, rebuilt = loaded.reconstruction(loaded.describe(images)[0])
    assert np.linalg.norm(seen - rebuilt) < 0.3 * np.linalg.norm(seen)
    assert len(loaded.basis_pictures()) == 4 * 5


def test_a_model_scores_as_the_estimator_does_also_after_a_restart():
    preset, (images, labels) = load_preset("optical"), textures(6)
    first = Trainer(preset)
    described = first.describe(images, labels)
    first.add(range(24), described, labels)
    first.retrain()
    second = Trainer(preset, first.checkpoint())
    second.add(range(24), described, labels)
    model = second.retrain()

    vectors = model.describe(textures(2, seed=1)[0])
    scores = model.scorer.scores(model.references.distances(model.embedding(vectors)))
    assert scores == pytest.approx(second.engine.classifier.decision_function(vectors), abs=0.01)


def test_the_bounds_hold_and_the_newest_chip_still_counts():
    trainer = trained("optical-paper", *textures(20), max_support=16, max_samples=40)
    trainer.retrain()
    trainer.learn([np.eye(32)], ["diagonal"])
    model = trainer.retrain()
    assert accuracy(model, [np.eye(32)], ["diagonal"]) == 1
    assert model.support == 16
    assert len(trainer.engine.classifier.coding_.Z) == 40


@pytest.mark.parametrize(
    "overrides",
    [{"engine": {"gamma": 0}}, {"features": {"features": "sift"}}, {"features": {"size": 9999}}],
)
def test_a_bad_setting_is_refused_by_name(overrides):
    ((section, table),) = overrides.items()
    with pytest.raises(BadInput, match=f"{section}.{next(iter(table))}"):
        load_preset("optical", overrides)
