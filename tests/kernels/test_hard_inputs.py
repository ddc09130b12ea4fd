"""Values on which the plain formulas overflow, cancel or drift."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops

for_floats = pytest.mark.parametrize("dtype", ["float32", "float64"])


@for_floats
def test_huge_logits(dtype):
    top = np.finfo(dtype).max
    x = np.tile(np.array([top, -top, top, 0], dtype), 10)
    assert_allclose(mxops.softmax(x, temperature=0.01), np.tile([0.05, 0, 0.05, 0], 10), rtol=1e-6)
    assert_array_equal(mxops.log_softmax(np.array([1e30, 0], dtype)), np.array([0, -1e30], dtype))


@for_floats
def test_masked_logits_get_no_probability_and_no_gradient(dtype):
    x = np.where(np.arange(40) % 10, -np.inf, 3).astype(dtype)
    assert_array_equal(mxops.softmax(x), np.isfinite(x) / 4)
    assert_allclose(mxops.log_softmax(x), np.where(np.isfinite(x), -np.log(4), -np.inf), rtol=1e-6)
    (gradient,) = mxops.get_op("softmax").backward([np.arange(40, dtype=dtype)], [x], [mxops.softmax(x)])
    assert_array_equal(gradient, np.isfinite(x) / 4 * (np.arange(40) - 15))


@for_floats
@pytest.mark.parametrize("classes", [2, 3])
def test_hard_rows_of_few_classes(classes, dtype):
    top, inf, nan = np.finfo(dtype).max, np.inf, np.nan
    x = np.array([[top, -top], [-inf, 3], [-top, -top], [-inf, -inf], [0, inf], [nan, 0], [0, nan]], dtype)
    x = np.pad(x, [(0, 0), (0, classes - 2)], constant_values=-inf)
    expected = np.array([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0], *[[nan] * 3] * 4])
    assert_array_equal(mxops.softmax(x), expected[:, :classes])


@for_floats
def test_a_row_without_an_answer_is_nan_and_spoils_no_other(dtype):
    x = np.zeros((4, 32), dtype)
    x[0], x[1, 5], x[2, 20] = -np.inf, np.inf, np.nan
    assert_array_equal(mxops.softmax(x), np.repeat([[np.nan], [np.nan], [np.nan], [1 / 32]], 32, axis=1))


def test_what_lies_past_a_length_is_not_read():
    assert_array_equal(mxops.softmax([[1, 1, np.nan], [np.inf] * 3], [2, 0]), [[0.5, 0.5, 0], [0, 0, 0]])


@pytest.mark.parametrize("length", [2, np.int32(2), np.array(2), [2]])
def test_the_length_of_a_vector_may_be_a_scalar(length):
    x = np.array([1.0, 1.0, 5.0])
    assert_array_equal(mxops.softmax(x, length), [0.5, 0.5, 0])
    assert_array_equal(mxops.grad(lambda x: mxops.take(mxops.softmax(x, length), 0))(x), [0.25, -0.25, 0])


def test_a_long_softmax_does_not_drift():
    x = np.tile(np.float32([0, -0.1]), 1 << 21)
    assert mxops.softmax(x).sum(dtype=float) == pytest.approx(1, abs=3e-7)


def test_softmax_computes_in_a_wider_result_dtype():
    assert_allclose(
        mxops.softmax(np.float16([0, 1]), dtype="float64"), [1 / (1 + np.e), 1 / (1 + 1 / np.e)], rtol=1e-15
    )


@for_floats
@pytest.mark.parametrize("value", [0, 0.1, -12345.678, 1e30])
def test_a_constant_row_normalises_to_beta(dtype, value):
    beta = np.arange(1001, dtype=dtype)
    assert_array_equal(mxops.layer_norm(np.full(1001, value, dtype), beta + 1, beta), beta)


@pytest.mark.parametrize(("mean", "spread"), [(1e6, 1), (-3e4, 0.01), (0, 1e30), (1e38, 1e37), (0, 1e-30)])
def test_layer_norm_of_float32_far_from_one(mean, spread):
    x = np.random.default_rng(0).normal(mean, spread, 777).astype(np.float32)
    wide = x.astype(float)
    found = mxops.layer_norm(x, np.ones_like(x), np.zeros_like(x), eps=0)
    assert_allclose(found, (wide - wide.mean()) / wide.std(), atol=1e-6)


@for_floats
def test_softrelu_keeps_its_tails(dtype):
    x = np.array([-np.inf, -80, -30, -1e-3, 0, 21, 1e4, np.inf], dtype)
    assert_allclose(mxops.activation(x, "softrelu"), np.logaddexp(0, x.astype(float)), rtol=4 * np.finfo(dtype).eps)


def test_a_condition_is_tested_in_its_own_dtype():
    found = mxops.where(np.array([0.5, 256, np.nan, -0.0]), np.ones(4, np.int8), np.zeros(4, np.int8))
    assert_array_equal(found, [1, 1, 1, 0])


def test_a_list_of_arrays_is_not_taken_for_one_array():
    with pytest.raises(TypeError, match="separate arguments"):
        mxops.stack([np.ones(2), np.ones(2)])
