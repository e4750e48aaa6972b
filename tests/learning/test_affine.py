import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.learning.affine import AffineMap
from sarstream.learning.rounding import as_float32, quantise


@given(st.integers(0, 70), st.integers(1, 20), st.sampled_from([1, 7, 1030]), st.booleans())
def test_any_batch_gets_the_product_of_the_rounded_matrix(rows, depth, width, plus_square):
    rng = np.random.default_rng(rows)
    X, columns, bias = (rng.normal(size=s) for s in ((rows, depth), (width, depth), width))
    whole, steps = quantise(columns, np.int8)
    assert (np.abs(whole * steps - columns) <= 0.501 * steps).all()
    expected = X @ (whole * steps).T + bias + plus_square * np.square(X).sum(axis=1)[:, None]
    found = AffineMap(whole.T, steps[:, 0], bias, plus_square=plus_square)(X)
    assert np.allclose(found, expected, atol=1e-4)


def test_vectors_of_another_length_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        AffineMap(np.ones((3, 2)), np.ones(2), np.zeros(2), plus_square=False)(np.ones((1, 4)))


def test_every_half_precision_number_is_converted_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    assert np.array_equal(as_float32(halves), halves.astype(np.float32), equal_nan=True)
