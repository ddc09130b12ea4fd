"""`RowSparse` itself, and its update of a dense table."""

import pickle

import numpy as np
import pytest
from sparse_samples import DTYPES, assert_stands_for, rows_of, some_rows, whole_numbers

import mxops

LAYOUTS = {
    "packed": np.copy,
    "fortran": np.asfortranarray,
    "reversed": lambda table: table[::-1].copy()[::-1],
    "swapped": lambda table: table.astype(table.dtype.newbyteorder()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_add_to(dtype, layout):
    rng = np.random.default_rng(0)
    for shape in [(0, 2), (4, 0), (9,), (20, 7), (8, 2, 3), (300, 1100)]:
        expected = whole_numbers(rng, shape, dtype)
        table = LAYOUTS[layout](expected.copy())
        for scale in (2, 3.0, np.float32(2), *([-0.5] if "float" in dtype else [])):
            dense = some_rows(rng, shape, dtype)
            rows_of(dense).add_to(table, scale)
            expected += dense * np.array(scale, dtype)
            np.testing.assert_array_equal(table, expected)


def test_an_update_is_rounded_like_numpys_on_the_first_call_and_later_ones():
    rng = np.random.default_rng(1)
    data, table = rng.random((2, 3, 37), "float32")
    for _ in range(2):
        expected = table + np.float32(-0.1) * data
        rows_of(data).add_to(table, -0.1)
        np.testing.assert_array_equal(table, expected)


def test_the_stored_rows_may_lie_in_the_table():
    table = np.arange(8.0).reshape(4, 2)
    mxops.RowSparse(table[:3], [1, 2, 3], (4, 2)).add_to(table)
    assert table.tolist() == [[0, 1], [2, 4], [6, 8], [10, 12]]


def test_add_to_checks_a_table_after_a_good_one():
    rows = rows_of(np.eye(2))
    rows.add_to(np.zeros((2, 2)))
    frozen = np.zeros((2, 2))
    frozen.flags.writeable = False
    for table, error in [(frozen, ValueError), (np.zeros((3, 2)), ValueError), (np.zeros((2, 2), "f"), TypeError)]:
        with pytest.raises(error, match=r"RowSparse\.add_to: table"):
            rows.add_to(table)
        assert not table.any()
    with pytest.raises(ValueError, match="scale"):
        rows_of(np.eye(2, dtype="int32")).add_to(np.zeros((2, 2), "int32"), 0.5)


@pytest.mark.parametrize(
    ("indices", "error"),
    [
        ([1, 1], ValueError),
        ([2, 1], ValueError),
        ([0, 3], IndexError),
        ([-1, 0], IndexError),
        ([0], ValueError),
        ([0.0, 1], TypeError),
    ],
)
def test_bad_row_numbers_are_refused(indices, error):
    with pytest.raises(error, match="RowSparse: "):
        mxops.RowSparse(np.ones((2, 2)), indices, (3, 2))


def test_pickling():
    dense = some_rows(np.random.default_rng(2), (9, 3))
    assert_stands_for(pickle.loads(pickle.dumps(rows_of(dense))), dense, mxops.RowSparse)
