"""Python's operators on a RowSparse."""

import itertools
import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mxops


def rows_at(indices, dtype="float32", extent=5):
    data = np.random.default_rng(indices).integers(1, 100, (len(indices), 2, 3)).astype(dtype)
    return mxops.RowSparse(data, indices, (extent, 2, 3))


def check(found, expected, indices):
    assert type(found) is mxops.RowSparse
    assert found.indices.tolist() == indices
    assert_array_equal(found.toarray(), expected, strict=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "int64"])
@pytest.mark.parametrize("function", [operator.add, operator.sub])
@pytest.mark.parametrize(("left", "right"), [([0, 3], [1, 3, 4]), ([], [2]), ([2], []), ([], [])])
def test_sums_and_differences_store_the_rows_of_either(dtype, function, left, right):
    lhs, rhs = rows_at(left, dtype), rows_at(right, dtype)
    check(function(lhs, rhs), function(lhs.toarray(), rhs.toarray()), sorted({*left, *right}))


@pytest.mark.parametrize(
    ("dtype", "number"),
    [
        *itertools.product(["float16", "float32", "float64"], [4, 4.0, np.float64(4), np.float32(4), np.int64(4)]),
        *itertools.product(["int32"], [4, 4.0]),
    ],
    ids=repr,
)
def test_scaling_keeps_the_dtype_and_the_rows(dtype, number):
    rows = rows_at([1, 3], dtype)
    dense = rows.toarray()
    check(rows * number, dense * 4, [1, 3])
    check(number * rows, dense * 4, [1, 3])
    check(-rows, -dense, [1, 3])
    if dtype != "int32":
        check(rows / number, dense / 4, [1, 3])
    assert_array_equal(rows.toarray(), dense)


def test_float16_is_scaled_in_float32():
    rows = mxops.RowSparse(np.array([2.0**-10], "float16"), [0], (1,))
    assert (rows * 2**20).data.tolist() == [1024]


def test_the_mean_of_huge_gradients_is_never_dense():
    terms = [rows_at(indices, extent=10**15) for indices in ([7], [7, 10**14])]
    mean = sum(terms) / 2
    assert mean.indices.tolist() == [7, 10**14]
    assert_array_equal(mean.data, [(terms[0].data[0] + terms[1].data[0]) / 2, terms[1].data[1] / 2])
    assert not np.shares_memory(sum(terms[:1]).data, terms[0].data)


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
@pytest.mark.parametrize("number", [np.float64(2.5), np.float32(0), np.int64(100), np.complex64(1j)], ids=repr)
@pytest.mark.parametrize("name", "add sub mul truediv floordiv mod pow lt le gt ge eq ne and_ or_ xor".split())  # noqa: SIM905
def test_beside_a_numpy_scalar_it_is_dense_unless_floats_are_scaled(dtype, number, name):
    rows, function = rows_at([1, 3], dtype), getattr(operator, name)
    for step in 1, -1:
        scales = name == "mul" or (name, step) == ("truediv", 1)
        if scales and dtype == "float32" and number.dtype.kind != "c":
            continue
        with np.errstate(all="ignore"):
            try:
                expected = function(*[rows.toarray(), number][::step])
            except TypeError:
                continue
            found = function(*[rows, number][::step])
        assert type(found) is np.ndarray
        assert_array_equal(found, expected, strict=True)


def test_it_is_a_key_by_identity():
    rows = rows_at([1])
    assert {rows: 1}[rows] == 1
    assert rows != rows_at([1])


def test_beside_an_array_it_is_dense():
    rows, table = rows_at([1, 3]), np.ones((5, 2, 3), "float32")
    for found in rows + table, table + rows:
        assert_array_equal(found, rows.toarray() + 1, strict=True)
    assert_array_equal(rows * table, rows.toarray(), strict=True)
    assert operator.isub(table, 2 * rows) is table
    assert_array_equal(table, 1 - 2 * rows.toarray())


@pytest.mark.parametrize(
    ("function", "lhs", "rhs", "error", "message"),
    [
        (operator.add, rows_at([1]), rows_at([1], extent=6), ValueError, r"\(6, 2, 3\)"),
        (operator.sub, rows_at([1]), rows_at([1], "float64"), TypeError, "float64.*float32"),
        (operator.add, rows_at([1], bool), rows_at([1], bool), TypeError, "bool"),
        (operator.add, rows_at([1]), 1, TypeError, "unsupported"),
        (operator.mul, rows_at([1]), rows_at([1]), TypeError, "unsupported"),
        (operator.mul, rows_at([1]), 1j, TypeError, "real"),
        (operator.mul, rows_at([1], "int32"), 0.5, ValueError, "0.5"),
        (operator.truediv, rows_at([1], "int32"), 2, TypeError, "int32"),
    ],
)
def test_refusals(function, lhs, rhs, error, message):
    with pytest.raises(error, match=message):
        function(lhs, rhs)
