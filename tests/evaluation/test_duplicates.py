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
    ],
)
def test_a_copy_is_found_however_it_was_saved(saved):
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


@pytest.mark.parametrize("training", [2, 30])
def test_frames_of_one_fixed_background_are_no_copies(training):
    rng = np.random.default_rng(0)
    frames = rng.uniform(50, 200, (64, 64)) + rng.uniform(-8, 8, (40, 64, 64))
    assert find(frames[training:], frames[:training]) == {}


def test_fields_with_the_same_furrows_are_no_copies():
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[:96, :96]
    fields = 100 + 10 * np.sin(rows + columns) + rng.uniform(-20, 20, (2, 96, 96))
    assert find(fields[:1], [*TRAIN, fields[1]]) == {}


@given(
    arrays(
        np.uint8,
        array_shapes(min_dims=2, max_dims=2, min_side=8, max_side=20),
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
