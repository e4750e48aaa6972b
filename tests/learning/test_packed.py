import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.learning.packed import PackedMatrix


@given(st.integers(0, 11), st.integers(1, 70), st.integers(1, 200), st.booleans())
def test_products_of_any_shape_match_numpy_and_ignore_the_batch(rows, depth, width, plus_square):
    rng = np.random.default_rng(width)
    X, bias = rng.normal(size=(rows, depth)), rng.normal(size=width)
    matrix = rng.normal(size=(depth, width)) * rng.choice([0, 1e-3, 1], width)
    packed = PackedMatrix(matrix, bias)
    found = packed(X, plus_square=plus_square)
    expected = X @ matrix + bias + plus_square * (X**2).sum(axis=1, keepdims=True)
    assert np.allclose(found, expected, atol=2e-3)
    for x, row in zip(X, found, strict=True):
        assert np.array_equal(packed(x[None], plus_square=plus_square)[0], row)


def test_vectors_of_another_length_are_refused():
    with pytest.raises(ValueError, match="length"):
        PackedMatrix(np.ones((3, 2)), np.zeros(2))(np.ones((1, 4)))
