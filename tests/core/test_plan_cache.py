"""A cached plan skips the checks, so calls that differ in anything that matters must not share one."""

import itertools

import numpy as np
import pytest

import mxops
from ops.helpers import assert_equal, f32, gradients, ramp, refused, zeros


def test_equal_values_of_other_types_are_checked_again():
    mxops.repeat(ramp(2), 1)
    mxops.tile(ramp(2), (1,))
    mxops.prod(ramp(2), keepdims=1)
    for value in 1.0, True:
        with refused("repeats", TypeError):
            mxops.repeat(ramp(2), value)
        with refused("reps", TypeError):
            mxops.tile(ramp(2), (value,))
    with refused("keepdims", TypeError):
        mxops.prod(ramp(2), keepdims=1.0)


@pytest.mark.parametrize(
    "store",
    [
        lambda zero: mxops.one_hot(np.int64([0]), 1, zero),
        lambda zero: mxops.multiply(f32([1]), zero),
        lambda zero: mxops.multiply(f32([1]), np.float32(zero)),
        lambda zero: mxops.slice_assign(f32([1]), zero, 0, 1),
        lambda zero: mxops.fill_diagonal(f32([[1]]), [zero], inplace=False),
        lambda zero: mxops.clip(f32([-1]), zero, 1),
    ],
)
def test_the_sign_of_zero_is_kept(store):
    assert [np.signbit(store(zero)).item() for zero in (0.0, -0.0, 0, -0.0)] == [False, True, False, True]


def test_integers_beyond_a_word_are_told_apart():
    for value in 2**63, 2**64 - 1, 2**63 + 1:
        assert mxops.one_hot(np.int64([0]), 1, value, dtype="uint64").item() == value


def test_parameters_changed_in_place_are_read_again():
    for reps in [1], np.array([1]):
        attrs = {"reps": reps}
        for reps[0] in 1, 2, 3:
            assert mxops.invoke("tile", [ramp(2)], attrs)[0].shape == (2 * reps[0],)


def test_an_out_that_became_read_only_is_refused():
    out = zeros(2)
    mxops.reverse(ramp(2), 0, out=out)
    out.flags.writeable = False
    with refused("read-only"):
        mxops.reverse(ramp(2) + 1, 0, out=out)
    assert_equal(out, [1, 0])


def test_strides_dtype_and_byte_order_are_part_of_a_call():
    x = ramp(6, 6)
    views = [x[:3, :3], x[:3, :3].T, x[::2, ::2], x[::-2, :3], x[:3, :3].view("int32"), x.astype(">f4")[:3, :3]]
    for view in views * 2:
        assert_equal(mxops.transpose(view), view.T)


def test_requests_are_part_of_a_call():
    for req, expected in [("write", 1), ("add", 8), ("null", 7)] * 2:
        assert_equal(mxops.reverse(f32([1]), 0, out=f32([7]), req=req), [expected])


def test_gradients_that_differ_only_in_the_forward_input():
    for extent in 3, 4, 3:
        assert_equal(gradients("slice", [ramp(extent)], begin=0, end=1)[0], np.arange(extent) == 0)
    for dtype in "float16", "float32", "float16":
        assert gradients("Cast", [np.ones(2, dtype)], dtype="float64")[0].dtype == dtype


def test_values_are_checked_on_every_call():
    mxops.take(ramp(3), np.int64([2]), mode="raise")
    with refused("indices", IndexError):
        mxops.take(ramp(3), np.int64([3]), mode="raise")


def test_more_signatures_than_the_cache_holds():
    for scalar in itertools.chain(range(1200), range(3)):
        assert mxops.add(f32([0]), scalar).item() == scalar
