import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from sarstream.datasets import mstar
from sarstream.evaluation import duplicates
from sarstream.evaluation.simulator import class_shape, render, simulate
from sarstream.features.duplicates import is_duplicate
from sarstream.formats import decode
from tests.datasets.cds import eight_bit

TRAIN, FRESH = simulate(10)[0], simulate(4, seed=1)[0]


def find(tests, training):
    return duplicates.find_duplicates(tests, ((str(n), chip) for n, chip in enumerate(training)))


def as_jpeg(chip):
    file = io.BytesIO()
    Image.fromarray(eight_bit(chip)).save(file, "JPEG", quality=80)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize(
    "saved",
    [
        np.copy,
        eight_bit,
        as_jpeg,
        np.square,
        lambda chip: chip * 1e-6,
        lambda chip: np.minimum(chip, 4),
        lambda chip: np.dstack([chip] * 3),
        lambda chip: np.roll(chip, (3, -5), (0, 1)),
        lambda chip: as_jpeg(chip[6:, :-3]),
        lambda chip: np.rot90(chip[4:] ** 0.7),
        np.fliplr,
    ],
)
def test_a_copy_is_found_however_it_was_saved_shifted_or_turned(saved):
    assert find([saved(TRAIN[7]), *FRESH, saved(TRAIN[3])], TRAIN) == {0: "7", 21: "3"}


def test_the_original_is_named_among_more_training_chips_than_one_chunk():
    training = simulate(duplicates.CHUNK // 4, size=32, length=16)[0]
    assert find([eight_bit(training[n]) for n in (5, 1200)], training) == {0: "5", 1: "1200"}


def test_a_chip_that_was_learned_many_times_is_still_a_copy():
    assert find([TRAIN[0] * 2], [TRAIN[0] * gain for gain in range(3, 12)]).keys() == {0}


def test_another_look_from_the_same_pose_is_no_copy():
    rng = np.random.default_rng(0)
    looks = [render(class_shape(0), 1.0, 64, rng) for _ in range(60)]
    assert find(looks[:30], looks[30:]) == {}


@pytest.mark.parametrize("corner", [10, 24])
def test_other_objects_on_one_fixed_background_are_no_copies(corner):
    rng = np.random.default_rng(0)
    frames = rng.uniform(50, 200, (64, 64)) + rng.uniform(-8, 8, (40, 64, 64))
    frames[:, corner : corner + 30, corner : corner + 30] = rng.uniform(50, 200, (40, 30, 30))
    assert find(frames[30:], frames[:30]) == {}


def test_the_pairs_link_each_chip_with_its_duplicates_alone():
    images = [np.roll(chip, shift, 0) ** (1 + shift / 9) for shift in range(5) for chip in FRESH]
    pairs = set(duplicates.duplicate_pairs(images))
    assert {one % 20 == other % 20 for one, other in pairs} == {True}
    assert {one for one, _ in pairs} == set(range(20, 100))


@given(st.integers(0, 49), st.lists(st.integers(0, 12), min_size=4, max_size=4), st.integers(0, 7))
def test_any_small_crop_in_any_orientation_is_a_duplicate_of_its_own_chip(index, cuts, turn):
    top, bottom, left, right = cuts
    crop = np.rot90(TRAIN[index][top : 96 - bottom, left : 96 - right], turn)
    crop = eight_bit(crop.T if turn > 3 else crop)
    assert is_duplicate(crop, TRAIN[index]) and is_duplicate(TRAIN[index], crop)
    assert not is_duplicate(crop, TRAIN[index - 1])


def test_fields_with_the_same_furrows_are_no_copies():
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[:96, :96]
    fields = 100 + 10 * np.sin(rows + columns) + rng.uniform(-20, 20, (2, 96, 96))
    assert find(fields[:1], [*TRAIN, fields[1]]) == {}


@given(
    arrays(
        np.uint8,
        array_shapes(min_dims=2, max_dims=2, min_side=4, max_side=20),
        elements=st.integers(0, 3),
    )
)
def test_any_chip_is_a_copy_of_itself_even_without_grain(chip):
    assert find([chip], [*TRAIN[:4], chip]) == {0: "4"}


def test_mstar_renderings_are_copies_of_each_other_but_other_depressions_are_not(data):
    def read(rendering, split):
        chips = mstar.select(data / "mstar" / rendering, split)[:700]
        return [decode(path.read_bytes()).pixels for path, _ in chips]

    training = read("JPEG", "train")
    assert len(find(read("raw", "train"), training)) == 72
    assert find(read("JPEG", "standard"), training) == {}
