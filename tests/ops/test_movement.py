import numpy as np
import pytest

import mxops
from ops.helpers import ARITHMETIC, assert_equal, f32, gradients, ramp, refused, zeros

SQUARE = f32([[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ((4, 0, 2), (4, 3, 2)),
        ((2, 0, 0), (2, 3, 4)),
        ((6, 1, -1), (6, 1, 4)),
        ((3, -1, 8), (3, 1, 8)),
        ((-1,), (24,)),
        ((-2,), (2, 3, 4)),
        ((2, -2), (2, 3, 4)),
        ((-2, 1, 1), (2, 3, 4, 1, 1)),
        ((-3, 4), (6, 4)),
        ((0, -3), (2, 12)),
        ((-3, -2), (6, 4)),
        ((-4, 1, 2, -2), (1, 2, 3, 4)),
        ((2, -4, -1, 3, -2), (2, 1, 3, 4)),
        ((-2, -1), (2, 3, 4, 1)),
        ((-4, 1, 2, -1), (1, 2, 12)),
    ],
)
def test_reshape_codes(codes, expected):
    assert_equal(mxops.reshape(ramp(2, 3, 4), codes), ramp(*expected))


def test_reshape_from_the_right_and_by_target_shape():
    assert_equal(mxops.reshape([1, 2, 3, 4], (2, 2)), SQUARE)
    assert mxops.reshape(ramp(10, 5, 4), (-1, 0)).shape == (40, 5)
    assert mxops.reshape(ramp(10, 5, 4), (-1, 0), reverse=True).shape == (50, 4)
    assert mxops.reshape(ramp(2, 3, 4), (-2, -1, 2, -4), reverse=True).shape == (2, 3, 2, 2)
    assert mxops.reshape(ramp(2, 3, 4), target_shape=(9, 0, 2), keep_highest=True).shape == (2, 6, 2)
    assert mxops.reshape(ramp(2, 3), (6,), target_shape=(3, 2)).shape == (6,)


@pytest.mark.parametrize("dtype", ARITHMETIC)
@pytest.mark.parametrize("shape", [(4, 2), (2, 2), (-1, 4), (-1, -1)])
def test_reshape_to_another_size_names_both_shapes(shape, dtype):
    with refused(rf"\(2, 3\).*\({shape[0]}, {shape[1]}\)"):
        mxops.reshape(np.zeros((2, 3), dtype), shape)


@pytest.mark.parametrize("codes", [(-4, 0, -1), (-4, 2), (-4, -1, -1), (-4, 4, -1), (-3,), (-5,)])
def test_reshape_names_a_bad_code(codes):
    with refused(f"code {codes[0]}"):
        mxops.reshape(ramp(6), codes)


def test_flatten_and_expand_dims():
    assert_equal(mxops.flatten(ramp(2, 3, 4)), ramp(2, 12))
    assert_equal(mxops.flatten(ramp(3)), ramp(3, 1))
    assert_equal(mxops.expand_dims(ramp(2, 3, 4), 1), ramp(2, 1, 3, 4))
    for axis in (-4, 3):
        with refused(f"axis {axis}"):
            mxops.expand_dims(SQUARE, axis)


def test_transpose_and_reverse():
    cube = ramp(2, 2, 2) + 1
    assert_equal(mxops.transpose(SQUARE), [[1, 3], [2, 4]])
    assert_equal(mxops.transpose(cube), [[[1, 5], [3, 7]], [[2, 6], [4, 8]]])
    assert_equal(mxops.transpose(cube, (1, 0, 2)), [[[1, 2], [5, 6]], [[3, 4], [7, 8]]])
    assert_equal(mxops.transpose(SQUARE, (-1, -2)), [[1, 3], [2, 4]])
    assert_equal(mxops.reverse(ramp(2, 3), -1), [[2, 1, 0], [5, 4, 3]])


@pytest.mark.parametrize("function", [mxops.transpose, mxops.reverse])
@pytest.mark.parametrize("axes", [(1, 1), (1, -1)])
def test_a_repeated_axis_is_refused(function, axes):
    with refused("repeated axis 1"):
        function(SQUARE, axes)


def test_slices():
    x = ramp(3, 4) + 1
    assert_equal(mxops.crop(x, (0, 1), (2, 4)), [[2, 3, 4], [6, 7, 8]])
    assert_equal(mxops.slice_axis(x, 0, 1, 3), [[5, 6, 7, 8], [9, 10, 11, 12]])
    assert_equal(mxops.slice_axis(x, 1, 0, 2), [[1, 2], [5, 6], [9, 10]])
    assert_equal(mxops.slice_axis(x, 1, -3, -1), [[2, 3], [6, 7], [10, 11]])


@pytest.mark.parametrize("step", [1, 3, -1, -2, 2**70, -(2**70)])
def test_bounds_are_clamped_as_in_python(step):
    x, bounds = ramp(4), [None, -(2**70), -5, -1, 0, 2, 4, 2**70]
    for begin in bounds:
        for end in bounds:
            assert_equal(mxops.slice(x, (begin,), (end,), (step,)), x.tolist()[begin:end:step])
            assert_equal(mxops.slice_axis(x, 0, begin or 0, end), x.tolist()[begin:end])


def test_repeat():
    assert_equal(mxops.repeat(SQUARE, 2), [1, 1, 2, 2, 3, 3, 4, 4])
    assert_equal(mxops.repeat(SQUARE, 2, axis=0), [[1, 2], [1, 2], [3, 4], [3, 4]])
    for axis in (1, -1):
        assert_equal(mxops.repeat(SQUARE, 2, axis), [[1, 1, 2, 2], [3, 3, 4, 4]])


def test_tile():
    block = [[1, 2] * 3, [3, 4] * 3] * 2
    assert_equal(mxops.tile(SQUARE, (2, 3)), block)
    assert_equal(mxops.tile(SQUARE, (2,)), [[1, 2, 1, 2], [3, 4, 3, 4]])
    assert_equal(mxops.tile(SQUARE, (2, 2, 3)), [block, block])


def test_empty_results_keep_their_other_extents():
    assert mxops.slice(ramp(4), (2,), (2,)).shape == (0,)
    assert mxops.repeat(ramp(2, 3), 0, axis=1).shape == (2, 0)
    assert mxops.flatten(zeros(0, 2, 3)).shape == (0, 6)
    assert_equal(gradients("repeat", [ramp(3)], repeats=0, out=[f32([7, 7, 7])])[0], [0, 0, 0])
    assert_equal(gradients("tile", [ramp(3)], reps=(0,), out=[f32([7, 7, 7])])[0], [0, 0, 0])


@pytest.mark.parametrize("function", [mxops.repeat, mxops.tile, mxops.one_hot])
def test_counts_that_are_huge_or_negative(function):
    for count in (2**62, 2**64):
        with refused("output's size"):
            function(ramp(4), count)
    with refused("repeats|reps|depth"):
        function(ramp(4), -1)


def test_two_negative_reps_do_not_cancel():
    with refused("reps"):
        mxops.tile(ramp(2, 3), (-2, -2))


def test_any_rank_that_numpy_allows():
    assert_equal(gradients("tile", [ramp(2, 2, 2)], reps=(2, 2, 2))[0], np.full((2, 2, 2), 8))
    for x in ramp(*[2] * 7), ramp(*[2, 1, 1, 1] * 8):
        assert_equal(mxops.transpose(x), x.T)
        assert_equal(mxops.tile(x, 2), np.concatenate([x, x], -1))
        assert_equal(mxops.repeat(x, 2, axis=0), x.repeat(2, 0))
        assert_equal(gradients("repeat", [x], repeats=2, axis=0)[0], np.full_like(x, 2))
        assert_equal(mxops.slice(x, [None] * x.ndim, [None] * x.ndim, [-1] * x.ndim), np.flip(x))
        assert_equal(mxops.sum(x, range(0, x.ndim, 2)), x.sum(tuple(range(0, x.ndim, 2))))
