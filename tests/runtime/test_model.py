import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.errors import BadInput, DamagedModel
from sarstream.learning.distances import squared_distances
from sarstream.runtime.model import Model
from sarstream.runtime.trainer import Trainer
from tests.runtime.small import chips, preset, trained


@pytest.fixture(scope="module")
def model():
    return trained().retrain()


@pytest.fixture(scope="module")
def vectors(model):
    return model.describe(chips(25, seed=1)[0])


def with_header(model, **changes):
    arrays = dict(np.load(io.BytesIO(model.to_bytes())))
    header = json.loads(arrays["header"].item()) | changes
    file = io.BytesIO()
    np.savez(file, **arrays | {"header": np.array(json.dumps(header).encode())})
    return file.getvalue()


def test_a_prediction_is_plain_json_whose_label_has_the_top_score(model, vectors):
    predictions = model.predictions(vectors, top=3)
    assert json.loads(json.dumps(predictions)) == predictions
    for prediction in predictions:
        scores = list(prediction["scores"].items())
        assert len(scores) == 3
        assert scores == sorted(scores, key=lambda score: -score[1])
        assert scores[0] == (prediction["label"], prediction["confidence"])
        assert prediction["unknown"] == (prediction["novelty"] > 1)
    assert model.classify([]) == []


def test_an_answer_depends_on_neither_the_batch_nor_the_thread(model, vectors):
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda vector: model.predictions(vector[None])[0], vectors))
    assert alone == model.predictions(vectors)


def test_the_packed_products_give_the_decision_values_of_float32(model, vectors):
    points = vectors @ model.embedding.matrix - model.embedding.offset
    exact = squared_distances(points, model.references.lifted)[:, : model.support]
    packed = model.references.distances(model.embedding(vectors))[:, : model.support]
    assert model.scorer.decisions(packed) == pytest.approx(model.scorer.decisions(exact), abs=2e-3)


def test_confidence_matches_accuracy(model, vectors):
    chances, _ = model.assess(vectors.astype(np.float16))
    right = np.array(model.classes)[chances.argmax(axis=1)] == chips(25, seed=1)[1]
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.04)


def test_new_chips_of_known_classes_are_known(model, vectors):
    assert np.mean(model.assess(vectors)[1] > 1) <= 0.05


def empty_scenes(seed):
    speckle = np.random.default_rng(seed).rayleigh(size=(10, 128, 128)).astype(np.float32)
    return [*speckle, np.zeros((64, 64), np.uint8), np.full((90, 70), 200, np.uint8)]


@pytest.mark.parametrize("count", [4, 20, 160])
def test_blank_chips_and_speckle_are_unknown_from_the_first_chips_on(count):
    images, labels = chips()
    trainer = Trainer(preset())
    trainer.learn(images[:count], labels[:count])
    assert all(answer["unknown"] for answer in trainer.retrain().classify(empty_scenes(1)))


def test_empty_scenes_that_are_taught_as_a_class_are_known():
    trainer = trained()
    trainer.retrain()
    trainer.learn(empty_scenes(1), ["clutter"] * 12)
    answers = trainer.retrain().classify(empty_scenes(2))
    assert {(answer["label"], answer["unknown"]) for answer in answers} == {("clutter", False)}


def test_the_nearest_samples_to_a_training_chip_begin_with_itself(model):
    ids, distances = zip(*model.nearest(model.describe(chips()[0][6:7])[0], 5), strict=True)
    assert ids[0] == 7
    assert len(set(ids)) == 5
    assert distances[0] < 0.02 < distances[1]
    assert list(distances) == sorted(distances)


def test_a_reconstruction_looks_like_its_chip_and_the_atoms_have_pictures(model, vectors):
    seen, rebuilt = model.reconstruction(vectors[0])
    assert np.corrcoef(seen.ravel(), rebuilt.ravel())[0, 1] > 0.7
    assert [picture.shape for picture in model.basis_pictures()] == [seen.shape] * 24


def test_a_wrong_label_that_was_learned_is_the_most_suspect():
    images, truth = chips()
    labels = [next(label for label in truth if label != truth[0]), "alone", *truth[2:]]
    trainer = Trainer(preset())
    ids = trainer.learn(images, labels)
    model = trainer.retrain()
    scores, suggested = model.suspicion(ids, model.describe(images), [*labels[:-1], "not learned"])
    assert scores.argmax() == 0
    assert suggested[0] == truth[0]
    assert scores[1] == scores[-1] == 0.5


def test_a_saved_model_gives_the_same_answers(model, vectors, tmp_path):
    (tmp_path / "model.npz").write_bytes(model.to_bytes())
    loaded = Model.load(tmp_path / "model.npz")
    assert loaded.preset == model.preset
    assert loaded.predictions(vectors) == model.predictions(vectors)
    with pytest.raises(BadInput, match="cannot be read"):
        Model.load(tmp_path / "missing.npz")


@given(st.integers(-1200, 2000) | st.integers(0, 2**30), st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_changes_nothing(model, vectors, place, flip):
    data = bytearray(model.to_bytes())
    data[place % len(data)] ^= flip
    try:
        loaded = Model.from_bytes(bytes(data))
    except DamagedModel:
        return
    assert loaded.predictions(vectors[:3]) == model.predictions(vectors[:3])


def test_other_files_are_not_models(model):
    for data in (b"", b"PK", model.to_bytes()[:-1], trained().checkpoint()):
        with pytest.raises(DamagedModel, match="not a sarstream model"):
            Model.from_bytes(data)


@pytest.mark.parametrize("change", [{"format": 99}, {"preset": {"name": "unheard of"}}])
def test_a_file_from_a_newer_release_is_refused_but_not_called_damaged(model, change):
    with pytest.raises(BadInput, match="Upgrade") as refusal:
        Model.from_bytes(with_header(model, release="99.0", **change))
    assert not isinstance(refusal.value, DamagedModel)
