import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream import read_chip
from sarstream.errors import BadInput, UnreadableModel
from sarstream.runtime.model import Model
from sarstream.runtime.trainer import Trainer
from tests import files
from tests.answers import nearly
from tests.runtime.misfits import MISFITS, altered
from tests.runtime.small import chips, preset, trained
from tests.test_public import modules_after
from tests.upgrades.recordings import RELEASES


@pytest.fixture(scope="module")
def model():
    return trained().retrain()


@pytest.fixture(scope="module")
def vectors(model):
    return model.describe(chips(25, seed=1)[0])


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


def test_an_answer_depends_on_the_batch_and_the_thread_only_by_rounding(model, vectors):
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(lambda vector: model.predictions(vector[None])[0], vectors))
    assert alone == nearly(model.predictions(vectors))
    assert alone[:3] == nearly(model.predictions(vectors[:3]))


def test_a_model_answers_without_scikit_learn(model, tmp_path):
    (tmp_path / "model.npz").write_bytes(model.to_bytes())
    code = f"import sarstream.api.app; sarstream.Model.load('{tmp_path}/model.npz')"
    assert "sklearn" not in modules_after(code)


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
    scores, suggested = model.suspicion(
        ids, model.embedding(model.describe(images)), [*labels[:-1], "not learned"]
    )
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
    except UnreadableModel:
        return
    assert loaded.predictions(vectors[:3]) == model.predictions(vectors[:3])


def test_other_files_are_not_models(model):
    for data in (b"", b"PK", model.to_bytes()[:-1]):
        with pytest.raises(UnreadableModel, match="damaged, or is not a sarstream model"):
            Model.from_bytes(data)
    with pytest.raises(UnreadableModel, match="'preset' is missing"):
        Model.from_bytes(trained().checkpoint())


@pytest.mark.parametrize(("change", "cause"), MISFITS.values(), ids=MISFITS)
def test_a_whole_file_that_does_not_fit_is_refused_with_the_cause(model, change, cause):
    with pytest.raises(UnreadableModel, match=cause) as refusal:
        Model.from_bytes(altered(model.to_bytes(), change))
    assert "damaged" not in str(refusal.value)


def test_paths_bytes_arrays_and_chips_get_the_same_answer(model, tmp_path):
    image = files.eight_bit(chips()[0][0])
    path = files.tree(tmp_path, {"chip.png": files.png(image)}) / "chip.png"
    forms = [path, str(path), path.read_bytes(), image, image.tolist(), read_chip(path)]
    forms += [files.grey_as(image, 3), files.with_phase(image)]
    assert model.classify(forms) == nearly(model.classify([image]) * len(forms))
    stack = np.stack(chips()[0][:3])
    assert model.classify(stack) == model.classify([files.npy(stack)]) == model.classify([*stack])
    assert (
        model.classify(stack[:, None]) == model.classify(stack[..., None]) == model.classify(stack)
    )


def test_a_stated_scale_is_used_and_an_array_is_otherwise_amplitude(model):
    image = chips()[0][0]
    [expected] = model.classify([image])
    for scale, pixels in {"db": 20 * np.log10(image), "intensity": image**2}.items():
        [answer] = model.classify([pixels], scale=scale)
        assert answer["scores"] == pytest.approx(expected["scores"], abs=1e-3)
    assert model.classify([image]) == model.classify([read_chip(image, "amplitude")])


def test_a_row_of_nan_is_no_data_as_in_the_service(model):
    image = chips()[0][0].copy()
    image[3] = np.nan
    masked = np.ma.masked_equal(np.nan_to_num(image, nan=77), 77)
    expected = model.classify([np.nan_to_num(image)])
    assert model.classify([image]) == model.classify([masked]) == expected


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (np.full((64, 64), np.nan), "No-data"),
        (np.full(64, np.nan), "not one image"),
        (-np.ones((64, 64)), "negative"),
        (np.ones((2, 2)), "too small"),
        (np.full((8, 8), "a"), "not numbers"),
        ([[1, 2], [3]], "differ in length"),
        (None, "not numbers"),
        (b"GIF89a", "not in a known format"),
        ("no such file.png", r"no such file\.png .*cannot be read"),
        (read_chip(np.ones((8, 8)), radar=False), "radar=False"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_chip_is_refused_with_its_position_and_the_cause(model, bad, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        model.classify([chips()[0][0], bad])
    assert refusal.value.extra["position"] == 1


@pytest.mark.parametrize("one", ["chip.png", b"chip", np.ones((8, 8)), np.ones((8, 8, 4))])
def test_one_chip_is_not_taken_for_a_list_of_them(model, one):
    with pytest.raises(BadInput, match="in a list"):
        model.classify(one)


def test_a_model_of_one_chip_a_class_is_not_sure_and_says_why(model):
    images, labels = chips()
    trainer = Trainer(preset())
    trainer.learn([images[labels.index(name)] for name in model.classes], model.classes)
    answers = trainer.retrain().classify(images)
    assert max(answer["confidence"] for answer in answers) < 0.85
    assert all(answer["few_chips"] for answer in answers)
    assert not any(answer["few_chips"] for answer in model.classify(images))


def test_only_a_model_of_the_first_format_leaves_sicd_chips_unturned(model):
    old = Model.load(RELEASES[0] / "sar.npz")
    assert Model.from_bytes(model.to_bytes()).reader.turn
    assert not old.reader.turn
    assert not Model.from_bytes(old.to_bytes()).reader.turn
