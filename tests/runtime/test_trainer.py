from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sarstream import read_chip
from sarstream.errors import BadInput, UnreadableModel
from sarstream.runtime.model import Model
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer
from tests import files
from tests.runtime.small import accuracy, answers, chips, preset, trained

BLACK, GREY = np.zeros((64, 64), np.uint8), np.full((64, 64), 9, np.uint8)


def test_the_first_model_comes_with_the_second_class():
    images, _ = chips()
    trainer = Trainer(preset())
    assert trainer.retrain() is None
    trainer.learn(images[:1], ["b"])
    assert trainer.retrain() is None
    trainer.learn(images[1:2], ["a"])
    model = trainer.retrain()
    assert model.counts == {"a": 1, "b": 1}
    assert answers(model, images[:2]).tolist() == ["b", "a"]


@pytest.mark.parametrize("by_class", [False, True])
def test_a_stream_in_any_order_ends_as_well_as_one_batch(by_class):
    images, labels = chips()
    order = np.argsort(labels, kind="stable") if by_class else np.arange(len(labels))
    trainer = Trainer(preset())
    for batch in np.split(order, [1, 2, 3, 5, 20, 41, 42, 60, 80, 100, 125, 150, 159]):
        trainer.learn([images[i] for i in batch], [labels[i] for i in batch])
        model = trainer.retrain()
    assert trainer.chips_in_basis == len(labels)
    assert accuracy(model) >= max(accuracy(trained().retrain()) - 0.03, 0.9)


def test_one_new_label_is_in_the_next_model_under_the_same_basis():
    trainer = trained()
    before = trainer.retrain()
    image = chips(25, seed=1)[0][0]
    trainer.learn([image], ["new"])
    after = trainer.retrain()
    assert after.embedding is before.embedding
    assert answers(after, [image]) == ["new"]
    assert answers(before, [image]) != ["new"]


def test_the_basis_is_refreshed_once_enough_has_changed():
    trainer = trained()
    before = trainer.retrain()
    trainer.learn(*chips(25, seed=1))
    assert not np.array_equal(trainer.retrain().embedding.atoms, before.embedding.atoms)


def test_a_relabelled_sample_answers_with_its_new_label():
    images, labels = chips()
    trainer = trained()
    trainer.retrain()
    other = next(label for label in labels if label != labels[0])
    trainer.relabel([1], [other])
    assert answers(trainer.retrain(), images[:1]) == [other]


def test_a_removed_sample_is_in_no_later_model():
    trainer = trained()
    before = trainer.retrain()
    gone = [int(before.references.ids[0]), int(before.references.ids[-1])]
    trainer.remove([*gone, 9999])
    assert gone[0] not in trainer
    assert not np.isin(gone, trainer.retrain().references.ids).any()


def test_a_class_goes_with_its_last_sample():
    _, labels = chips()
    trainer = trained()
    trainer.retrain()
    trainer.remove([i + 1 for i, label in enumerate(labels) if label == labels[0]])
    assert set(trainer.retrain().classes) == set(labels) - {labels[0]}
    trainer.relabel(range(1, len(labels) + 1), "all")
    assert trainer.retrain() is None


STEPS = st.tuples(
    st.sampled_from(["add", "add", "add", "relabel", "remove", "restart"]),
    st.integers(0, 5),
    st.sampled_from("abc"),
)


@settings(max_examples=15)
@given(st.sampled_from(["sar", "sar-paper"]), st.lists(STEPS, min_size=6, max_size=14))
def test_any_history_of_blank_and_repeated_chips_gives_sound_models(name, steps):
    images = [BLACK, BLACK, GREY, *chips()[0][:3]]
    chosen = load_preset(name, {"engine": {"rank": 2, "max_iter": 3}})
    trainer, log = Trainer(chosen), {}
    for sample, (step, index, label) in enumerate(steps):
        if step == "add":
            log[sample] = trainer.describe([images[index]], [label])[0], label
            trainer.add([sample], [log[sample][0]], [label])
        elif step == "relabel" and index in log:
            trainer.relabel([index], [label])
            log[index] = log[index][0], label
        elif step == "remove":
            trainer.remove([index])
            log.pop(index, None)
        elif step == "restart":
            trainer = Trainer(chosen, trainer.checkpoint())
            trainer.add(list(log), [row[0] for row in log.values()], [r[1] for r in log.values()])
        counts, model = Counter(label for _, label in log.values()), trainer.retrain()
        assert (model is None) == (len(counts) < 2)
        if model:
            model = Model.from_bytes(model.to_bytes())
            vectors = model.describe(images)
            chances, novelty = model.assess(vectors)
            assert model.counts == counts
            assert set(model.references.ids) == set(log)
            assert chances.sum(axis=1) == pytest.approx(1)
            assert np.isfinite(novelty).all()
            assert np.isfinite(
                model.suspicion(range(6), model.embedding(vectors), "abcabc")[0]
            ).all()
            assert np.isfinite(trainer.engine.reconstruction_error())


def restarted(checkpoint, labels):
    trainer = Trainer(preset(), checkpoint)
    trainer.add(range(1, len(labels) + 1), trainer.describe(chips()[0], labels), labels)
    return trainer


def test_a_restart_gives_the_same_answers_without_learning_again():
    images, labels = chips()
    first = trained()
    expected = first.retrain().classify(images)
    second = restarted(first.checkpoint(), labels)
    assert second.retrain().classify(images) == expected
    assert second.chips_in_basis == first.chips_in_basis == len(labels)
    assert second.engine.reconstruction_error() == first.engine.reconstruction_error()


def test_a_restart_catches_up_with_changes_made_since_the_checkpoint():
    images, labels = chips()
    first = trained()
    first.retrain()
    other = next(label for label in labels if label != labels[0])
    second = restarted(first.checkpoint(), [other, *labels[1:]])
    assert answers(second.retrain(), images[:1]) == [other]


def test_a_damaged_checkpoint_or_one_of_other_settings_is_refused():
    checkpoint = trained().checkpoint()
    with pytest.raises(UnreadableModel, match="damaged"):
        Trainer(preset(), checkpoint[:-100])
    with pytest.raises(UnreadableModel, match="other settings"):
        Trainer(preset(rank=5), checkpoint)


def test_removed_samples_can_come_back_under_their_old_ids():
    images, labels = chips()
    trainer = trained()
    trainer.remove([3, 5])
    trainer.retrain()
    names = [labels[4], labels[2]]
    trainer.add([5, 3], trainer.describe([images[4], images[2]], names), names)
    model = trainer.retrain()
    assert model.nearest(model.describe(images[2:3])[0], 1)[0][0] == 3
    assert trainer.learn([GREY], "a")[0] == len(images) + 1


def test_ids_in_use_and_labels_that_do_not_match_are_refused():
    trainer = trained()
    with pytest.raises(BadInput, match="already in use"):
        trainer.add([3], trainer.describe([GREY], ["a"]), ["a"])
    with pytest.raises(BadInput, match="2 chips and 1 labels"):
        trainer.learn([GREY, GREY], ["a"])
    assert len(trainer) == len(chips()[1])


def test_a_preset_is_named_and_chips_may_be_files(tmp_path):
    images, _ = chips()
    (tmp_path / "stack.npy").write_bytes(files.npy(np.stack(images[:3])))
    trainer = Trainer("sar-paper")
    assert trainer.learn([tmp_path / "stack.npy"], "T72") == range(1, 4)
    trainer.learn([files.tiff(20 * np.log10(images[3]))], ["BMP2"], scale="db")
    model = trainer.retrain()
    assert (model.preset.name, model.counts) == ("sar-paper", {"BMP2": 1, "T72": 3})
    stated = [read_chip(image, "amplitude") for image in images[:4]]
    assert answers(model, stated).tolist() == ["T72", "T72", "T72", "BMP2"]
    with pytest.raises(BadInput, match="no preset 'sonar'"):
        Trainer("sonar")


def test_one_bad_chip_adds_none():
    trainer = Trainer(preset())
    with pytest.raises(BadInput, match="Chip 1: No-data"):
        trainer.learn([GREY, np.full((64, 64), np.nan)], ["a", "b"])
    assert len(trainer) == 0


def test_the_first_stated_spacing_holds_until_its_samples_are_removed():
    fine, coarse = (files.phoenix(files.amplitude(), RangePixelSpacing=m) for m in (0.2, 2))
    trainer = Trainer(preset())
    with pytest.raises(BadInput, match="Chip 1: Its pixel spacing"):
        trainer.learn([fine, coarse], "a")
    ids = trainer.learn([fine, GREY, BLACK], ["a", "a", "b"])
    with pytest.raises(BadInput, match="pixel spacing"):
        trainer.retrain().classify([coarse])
    trainer.remove(ids[:1])
    trainer.learn([coarse], "a")
    assert trainer.retrain().spacing[0] == 2


def test_chips_have_fewer_augmentations_as_their_class_grows():
    images, labels = chips()
    trainer = trained({"rows_per_class": 40})
    described = trainer.describe(images[:2], [labels[0], "rare"])
    rows = [np.sum(vectors[:, trainer.features.ground_column] == 0) for vectors in described]
    assert rows[0] == 1 < rows[1]


def test_noisy_labels_cannot_grow_a_model_past_its_bounds():
    images, _ = chips()
    trainer = Trainer(preset({"max_references": 20}, max_support=100))
    trainer.learn(images, list("abcd") * 40)
    trainer.retrain()
    newest = trainer.learn(chips(25, seed=1)[0][:1], ["a"])[0]
    model = trainer.retrain()
    assert 50 < model.support <= 100
    assert len(model.references.ids) <= 120
    assert newest in model.references.ids


def test_many_small_classes_each_keep_a_support_vector():
    trainer = Trainer(preset({"rows_per_class": 0}, max_support=100))
    trainer.learn(chips()[0][:120], [str(index % 60) for index in range(120)])
    model = trainer.retrain()
    assert sorted(model.references.y[: model.support]) == list(range(60))


def test_rare_classes_are_not_drowned():
    (images, labels), (unseen, truth) = chips(), chips(25, seed=1)
    recalls = []
    for name in sorted(set(labels)):
        rare = np.array(labels) == name
        kept = np.flatnonzero(~rare | (rare.cumsum() == 1))
        trainer = Trainer(preset())
        trainer.learn([images[i] for i in kept], [labels[i] for i in kept])
        model = trainer.retrain()
        level = replace(model, class_biases=0 * model.class_biases)
        right = np.array([answers(each, unseen) == truth for each in (level, model)])
        is_rare = np.array(truth) == name
        recalls.append([right[:, is_rare].mean(axis=1), right[:, ~is_rare].mean(axis=1)])
    (rare_level, rare_helped), (common_level, common_helped) = np.mean(recalls, axis=0)
    assert rare_helped > rare_level + 0.1
    assert common_helped > common_level - 0.05


def test_the_oldest_sent_scale_holds_until_its_samples_are_removed():
    images, _ = chips()
    trainer = Trainer(preset())
    trainer.learn([GREY, BLACK], ["a", "b"])
    ids = trainer.learn([images[0] ** 2], "a", scale="intensity")
    assert trainer.retrain().sent_scale == "intensity"
    with pytest.raises(BadInput, match="sent as intensity"):
        trainer.learn(images[1:2], "a")
    trainer.remove(ids)
    trainer.learn(images[1:2], "a")
    assert trainer.retrain().sent_scale is None


@pytest.mark.parametrize("correction", ["remove", "relabel"])
def test_a_model_recovers_from_wrong_labels_as_a_rebuild_would(correction):
    (extra, truth), unseen = chips(12, seed=2), chips(25, seed=1)[0]
    trainer, rebuilt = trained(max_support=500), trained(max_support=500)
    names = sorted(set(truth))
    ids = trainer.learn(extra, [names[names.index(label) - 1] for label in truth])
    noisy = trainer.retrain()
    for part in (slice(0, 38), slice(38, None)):  # The last part is a twentieth of the samples.
        if correction == "remove":
            trainer.remove(ids[part])
        else:
            trainer.relabel(ids[part], truth[part])
            rebuilt.learn(extra[part], truth[part])
        model = trainer.retrain()
    expected = rebuilt.retrain()

    def confidence(model):
        return np.mean([answer["confidence"] for answer in model.classify(unseen)])

    assert confidence(noisy) < confidence(expected) - 0.1
    assert confidence(model) == pytest.approx(confidence(expected), abs=0.015)
    assert model.novelty.radius == pytest.approx(expected.novelty.radius, rel=0.15)
    assert model.choices == expected.choices
    assert trainer.engine.svms.max_rows == rebuilt.engine.svms.max_rows
