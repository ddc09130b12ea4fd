import numpy as np
import pytest

import mxops
from ops.helpers import assert_equal, f32, gradients, ramp, refused, zeros


def test_the_output_may_be_the_input():
    x = ramp(2, 2)
    assert_equal(mxops.dot(x, x, out=x), [[2, 3], [6, 11]])
    x = ramp(4)
    assert_equal(mxops.reverse(x, 0, out=x), [3, 2, 1, 0])
    assert_equal(mxops.take(x, [3, 2, 1, 0], out=x), [0, 1, 2, 3])
    x = ramp(2, 2)
    assert_equal(mxops.clip(x, 0, 9, out=x.T), ramp(2, 2))


def test_the_output_may_overlap_the_input():
    x, y = ramp(5), ramp(5)
    mxops.clip(x[:4], 0, 9, out=x[1:])
    mxops.slice_assign(y, y[:4], 1, 5, out=y)
    assert_equal(np.stack([x, y]), [[0, 0, 1, 2, 3]] * 2)


def test_gradients_are_added_when_that_is_asked():
    for name, attrs in ("clip", {"a_min": 0, "a_max": 9}), ("reverse", {"axis": 0}):
        assert_equal(gradients(name, [f32([1, 2])], out=[f32([10, 10])], req="add", **attrs)[0], [11, 11])


def test_slice_assign_copies_unless_out_is_lhs():
    x = ramp(4)
    assert_equal(mxops.slice_assign(x, 9, 1, 3), [0, 9, 9, 3])
    assert_equal(x, ramp(4))
    assert mxops.slice_assign(x, [7, 8], 1, 3, out=x) is x
    assert_equal(x, [0, 7, 8, 3])
    assert "out=lhs" in mxops.slice_assign.__doc__.splitlines()[0]
    with refused("rhs has shape"):
        mxops.slice_assign(x, f32([7]), 1, 3)


def test_fill_diagonal_wraps_by_skipping_a_row():
    a = zeros(5, 2)
    assert mxops.fill_diagonal(a, [1, 2, 3], wrap=True) is None
    assert_equal(a, [[1, 0], [0, 2], [0, 0], [3, 0], [0, 1]])


def test_fill_diagonal_reads_its_values_before_it_writes():
    a = ramp(3, 3)
    mxops.fill_diagonal(a, a[::-1, 0])
    assert_equal(a, [[6, 1, 2], [3, 3, 5], [6, 7, 0]])


@pytest.mark.parametrize("a", [[[0, 1], [2, 3]], np.broadcast_to(ramp(2, 2), (2, 2))], ids=["list", "read-only"])
def test_fill_diagonal_points_to_the_copying_form(a):
    with refused("inplace=False", (TypeError, ValueError)):
        mxops.fill_diagonal(a, 9)
    assert_equal(mxops.fill_diagonal(a, 9, inplace=False), [[9, 1], [2, 9]])


def test_fill_diagonal_refusals():
    with refused("val is empty"):
        mxops.fill_diagonal(zeros(2, 2), [])
    for shape in (3,), (2, 2, 3):
        with refused("a has shape"):
            mxops.fill_diagonal(zeros(*shape), 1)
    with refused("masked", TypeError):
        mxops.fill_diagonal(np.ma.zeros((2, 2)), 1)
