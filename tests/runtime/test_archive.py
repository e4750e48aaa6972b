import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sarstream.runtime.archive import pack, unpack


@settings(derandomize=True, deadline=None)
@given(
    arrays(
        st.sampled_from([np.int8, np.int64, np.float32]),
        array_shapes(min_dims=0, min_side=0, max_side=12),
        elements=st.integers(-2, 2),
        fill=st.just(0),
    )
)
def test_an_array_comes_back_whole_however_many_zeros_it_has(array):
    with unpack(pack({}, part={"array": array}), "model") as (_, parts):
        assert parts["part"].keys() == {"array"}
        found = parts["part"]["array"]
    np.testing.assert_array_equal(found, array, strict=True)


def test_the_zeros_of_a_sparse_matrix_take_little_room():
    assert len(pack({}, part={"matrix": (matrix := np.eye(300))})) < matrix.nbytes / 20
