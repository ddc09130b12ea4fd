import numpy as np
import pytest
from numpy import inf, nan

import mxops
from ops.helpers import FLOATS, assert_close, assert_equal, f32, gradients, ramp, refused, zeros


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["prod", "nanprod"])
@pytest.mark.parametrize(
    ("data", "expected"),
    [([4, 0], [0, 4]), ([0, 3, 0], [0, 0, 0]), ([2, 0, 3], [0, 6, 0]), ([0, 0, 3], [0, 0, 0]), ([inf, 2], [2, inf])],
)
def test_the_gradient_is_not_found_by_division(name, data, expected, dtype):
    assert_equal(gradients(name, [np.array(data, dtype)])[0], expected)
    columns = np.array([data] * 19, dtype).T.copy()
    assert_equal(gradients(name, [columns], axis=0)[0].T, [expected] * 19)


@pytest.mark.parametrize(("dtype", "tiny"), [("float32", 1e-30), ("float64", 1e-300)])
def test_the_gradient_survives_a_product_out_of_range(dtype, tiny):
    assert_close(gradients("prod", [np.array([tiny, tiny], dtype)])[0], [tiny, tiny])
    assert_close(gradients("prod", [np.array([tiny, tiny, 2], dtype)])[0], [2 * tiny, 2 * tiny, 0])
    x = np.array([1 / tiny, 1 / tiny, tiny, tiny], dtype)
    assert_close(mxops.prod(x), [1])
    assert_close(gradients("prod", [x])[0], x[::-1])


@pytest.mark.parametrize("product", [mxops.prod, mxops.nanprod])
def test_no_partial_product_overflows(product):
    assert_equal(product(f32([2, 0.5] * 20_000)), [1])
    assert_equal(product(f32([2, 0.5]).repeat(20_000)), [1])
    assert_close(product(f32([1e30, 1e-30]).repeat(11)), [1], rtol=1e-5)
    assert_close(product(f32([[1e30] * 3, [1e-30] * 3]).repeat(11, 0), axis=0), [1] * 3, rtol=1e-5)
    assert_equal(product(np.float16([[300, 300], [300, 300], [2**-10, 2**-10]]), axis=0), [87.875, 87.875])


def test_nanprod_skips_only_nan_inputs():
    assert_equal(mxops.nanprod(f32([2, nan, 0, 3])), [0])
    assert_equal(gradients("nanprod", [f32([2, nan, 0, 3])])[0], [0, 0, 6, 0])
    assert_equal(mxops.nanprod(f32([nan, nan])), [1])
    assert_equal(mxops.nanprod(f32([0, inf, 5])), [nan])


def test_the_build_keeps_subnormals_and_nan():
    smallest_normal = float(np.finfo("float64").tiny)
    assert (smallest_normal / 2).hex() == "0x0.8000000000000p-1022"
    assert_equal(mxops.nanprod(f32([nan, 2])), [2])


def test_an_empty_reduction_gives_the_identity():
    assert_equal(mxops.prod(zeros(2, 0), axis=1), [1, 1])
    assert_equal(mxops.dot(zeros(2, 0), zeros(0, 3), out=zeros(2, 3) + 7), zeros(2, 3))
    with refused("empty axis"):
        mxops.max(zeros(2, 0), axis=1)


def test_which_axes_are_reduced():
    x = ramp(2, 3) + 1
    for axis in (None, ()):
        assert_equal(mxops.prod(x, axis, exclude=True), [720])
    assert_equal(mxops.prod(x, (0, 1), exclude=True), x)
    assert_equal(mxops.prod(x, keepdims=True), [[720]])
    with refused("repeated axis 1"):
        mxops.prod(x, (1, -1))


def test_long_sums_do_not_drift():
    x = np.full((2**18, 2), 0.1, "float32")
    assert_close(mxops.sum(x, axis=0), [0.1 * 2**18] * 2)
    assert_close(mxops.mean(x), [0.1])
    assert_equal(gradients("tile", [np.float16([1])], reps=3000)[0], [3000])
    assert_equal(mxops.dot(np.ones(3000, "float16"), np.ones(3000, "float16")), [3000])


def test_integer_products_wrap():
    assert_equal(mxops.prod(np.int8([100, 3])), [44])
    assert_equal(mxops.dot(np.int8([100]), np.int8([3])), [44])
    assert_equal(mxops.dot(np.int64([2**53 + 1]), np.int64([1])), [2**53 + 1])


def test_dot_contracts_the_first_axis_of_rhs():
    assert_equal(mxops.dot(ramp(1, 2, 3), ramp(3, 2, 2)), [[[[20, 23], [26, 29]], [[56, 68], [80, 92]]]])
    assert mxops.dot(zeros(4, 2, 3), zeros(4, 5, 6), transpose_a=True).shape == (2, 3, 5, 6)
    assert_equal(mxops.dot(ramp(3), ramp(3)), [5])
    with refused("transpose_a"):
        mxops.dot(ramp(3), ramp(3), transpose_a=True)


def test_batch_dot_is_dot_for_each_matrix_and_does_not_broadcast():
    x, y = ramp(2, 3, 4), ramp(2, 4, 5)
    assert_equal(mxops.batch_dot(x, y), [x[0] @ y[0], x[1] @ y[1]])
    with refused("batch extents"):
        mxops.batch_dot(x[:1], y)
