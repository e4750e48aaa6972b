import numpy as np
import pytest

from sarstream.errors import BadInput
from sarstream.formats import as_file, decode, split, to_npy
from tests.files import npy

STACK = np.random.default_rng(0).random((5, 12, 10), np.float32)


@pytest.mark.parametrize("stack", [STACK, np.asfortranarray(STACK), STACK.astype(">f8")])
def test_a_slice_is_stored_as_the_file_that_numpy_would_save_for_it(stack):
    assert list(map(as_file, split(npy(stack)))) == [
        npy(np.ascontiguousarray(image)) for image in stack
    ]


def test_a_stack_may_be_in_colour():
    photos = np.arange(2 * 8 * 8 * 3, dtype=np.uint8).reshape(2, 8, 8, 3)
    assert list(map(as_file, split(npy(photos)))) == [npy(photo) for photo in photos]


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_last_axis_of_channels_is_not_a_stack(channels):
    data = npy(np.ones((12, 10, channels)))
    assert split(data) == [data]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (npy(STACK)[:-1], "truncated"),
        (npy(STACK[:0]), "not one image"),
        (npy(STACK[0]) + npy(STACK[1]), "several arrays"),
        (npy(np.array([["a"] * 8] * 8)), "not numbers"),
        (npy(STACK).replace(b"(5, 12", b"(-5,12"), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_passes_through_split_for_decode_to_name_the_cause(data, cause):
    (whole,) = split(data)
    with pytest.raises(BadInput, match=cause):
        decode(whole)


def test_pickled_objects_are_refused_without_being_loaded(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(BadInput, match="Python objects"):
        decode(npy(np.full((8, 8), Touch())))
    assert not (tmp_path / "ran").exists()


def test_to_npy_writes_what_numpy_does():
    assert to_npy(STACK[0].T) == npy(STACK[0].T.copy())
