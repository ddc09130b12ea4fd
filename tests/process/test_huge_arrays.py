"""Every kernel family past 2**31 elements. Run on request: `python -m pytest -m huge`.

Inputs are untouched zero pages with a few marks, one of them beyond the reach of a 32-bit index.
"""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mxops

pytestmark = pytest.mark.huge

SIDE = 46_400
SIZE = SIDE * SIDE
LAST = SIDE - 1
MARKS = {(0, 1): 3, (LAST, 2): 5, (LAST, LAST): 7}
assert LAST * SIDE > 2**31


@pytest.fixture
def square():
    array = np.zeros((SIDE, SIDE), np.uint8)
    for position, value in MARKS.items():
        array[position] = value
    return array


def assert_holds_only(array, marks):
    assert {position: array[position] for position in marks} == marks
    assert np.count_nonzero(array) == len(marks)


def test_transpose(square):
    assert_holds_only(mxops.transpose(square), {(j, i): value for (i, j), value in MARKS.items()})


def test_reverse_one_long_axis(square):
    marks = {SIZE - 1 - i * SIDE - j: value for (i, j), value in MARKS.items()}
    assert_holds_only(mxops.reverse(square.ravel(), 0), marks)


def test_repeat(square):
    assert_holds_only(mxops.repeat(square.ravel()[SIZE // 2 :], 2), {-1: 7, -2: 7, 4 - 2 * SIDE: 5, 5 - 2 * SIDE: 5})


def test_slice_with_a_huge_step(square):
    assert_array_equal(mxops.slice(square.ravel(), (1,), (None,), (SIZE - 2,)), [3, 7])


def test_elementwise(square):
    assert_holds_only(mxops.multiply(square, square), {position: value**2 for position, value in MARKS.items()})


def test_cast(square):
    assert_holds_only(mxops.cast(square, "int8"), MARKS)


@pytest.mark.parametrize(("axis", "marks"), [(None, {0: 15}), (0, {1: 3, 2: 5, LAST: 7}), (1, {0: 3, LAST: 12})])
def test_sum(square, axis, marks):
    assert_holds_only(mxops.sum(square, axis=axis), marks)


def test_mean_counts_every_element():
    assert mxops.mean(np.broadcast_to(np.float32(3), SIZE)).item() == 3


def test_gather_from_a_huge_table(square):
    assert_array_equal(mxops.take(square.ravel(), [SIZE - 1, 1, SIZE - 2]), [7, 3, 0])
    assert_holds_only(mxops.batch_take(square, np.full(SIDE, 2)), {LAST: 5})


def test_gather_into_a_huge_result(square):
    assert_holds_only(mxops.embedding(np.arange(SIDE), square), MARKS)


def test_scatter_add(square):
    flat, heads, indices = square.ravel(), np.array([1, 2, 4], np.uint8), np.array([SIZE - 1, 6, SIZE - 1])
    gradient, _ = mxops.get_op("take").backward([heads], [flat, indices], [heads])
    assert_holds_only(gradient, {6: 2, SIZE - 1: 5})


def test_add_rows(square):
    mxops.RowSparse(square[-1:].copy(), [LAST], square.shape).add_to(square)
    assert_holds_only(square, {(0, 1): 3, (LAST, 2): 10, (LAST, LAST): 14})


def test_one_hot():
    assert_holds_only(mxops.one_hot([SIZE - 1], SIZE, dtype="uint8"), {(0, SIZE - 1): 1})


def test_fill_diagonal(square):
    mxops.fill_diagonal(square, 9)
    assert_holds_only(square, MARKS | {(i, i): 9 for i in range(SIDE)})


def test_matrix_product(square):
    assert_holds_only(mxops.dot(square, np.ones((SIDE, 1), np.uint8)), {(0, 0): 3, (LAST, 0): 12})


def test_sum_of_a_few_copies():
    head = np.zeros(SIZE, np.float32)
    head[[1, -4, -1]] = 3, 5, 7
    data = np.broadcast_to(np.float32(0), SIZE // 4)
    (gradient,) = mxops.get_op("repeat").backward([head], [data], [head], {"repeats": 4})
    assert_holds_only(gradient, {0: 3, -1: 12})


def test_row_kernels():
    logits = np.zeros((SIZE // 64, 64), np.float16)
    logits[-1, 5] = 100
    shares = mxops.softmax(logits)
    assert_array_equal(shares[[0, -2, -1]], [[1 / 64] * 64, [1 / 64] * 64, np.arange(64) == 5])


def test_dropout_does_not_repeat_its_mask():
    kept = mxops.dropout(np.broadcast_to(np.float16(1), SIZE), seed=0)
    first, beyond = kept[:4096], kept[2**31 :][:4096]
    assert set(beyond) == {0, 2}
    assert 0.45 < np.mean(first == beyond) < 0.55


def test_csr_with_a_huge_dense_side():
    sparse = pytest.importorskip("scipy.sparse")
    table = np.zeros((SIZE, 1), np.uint8)
    table[[3, -1], 0] = 2, 7
    picks = sparse.csr_array((np.uint8([1, 3]), np.array([3, SIZE - 1]), np.array([0, 2])), shape=(1, SIZE))
    assert mxops.dot(picks, table).tolist() == [[23]]
