"""Elementwise operators on sparse inputs, against the same operators on dense ones."""

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix
from sparse_samples import CSR_FORMS, DTYPES, PATTERNS, assert_stands_for, csr_of, rows_of, some_rows, whole_numbers

import mxops

KEEPING = ["maximum", "minimum", "hypot"]


@pytest.mark.parametrize("form", CSR_FORMS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_two_csr_inputs(dtype, form):
    rng = np.random.default_rng(0)
    for shape, density in PATTERNS:
        a, b = (whole_numbers(rng, shape, dtype, density) for _ in range(2))
        lhs, rhs = CSR_FORMS[form](a, rng), csr_of(b)
        for name in KEEPING:
            result = getattr(mxops, name)(lhs, rhs)
            assert_stands_for(result, getattr(mxops, name)(a, b), csr_array)
            assert result.has_canonical_format
            assert result.data.all()
        assert_stands_for(mxops.power(rhs, CSR_FORMS[form](abs(a), rng)), mxops.power(b, abs(a)), np.ndarray)
        assert_stands_for(mxops.clip(lhs, -1, 2), np.clip(a, -1 * (dtype != "uint8"), 2), csr_array)


@pytest.mark.parametrize("shape", [(0, 3), (5, 0), (9,), (30, 5), (12, 2, 3), (3000, 70)])
@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_two_row_sparse_inputs(dtype, shape):
    rng = np.random.default_rng(1)
    for a, b in [
        (some_rows(rng, shape, dtype), other) for other in (some_rows(rng, shape, dtype), np.zeros(shape, dtype))
    ]:
        lhs, rhs = rows_of(a), rows_of(b)
        for name in [*KEEPING, "elemwise_add"]:
            result = getattr(mxops, name)(lhs, rhs)
            assert_stands_for(result, getattr(mxops, name)(a, b), mxops.RowSparse)
            np.testing.assert_array_equal(result.indices, np.union1d(lhs.indices, rhs.indices))
        assert_stands_for(mxops.power(lhs, rows_of(abs(b))), mxops.power(a, abs(b)), np.ndarray)
        assert_stands_for(mxops.clip(lhs, 0, 2), np.clip(a, 0, 2), mxops.RowSparse)
        assert_stands_for(mxops.elemwise_add(lhs, b), a + b, np.ndarray)
        assert_stands_for(mxops.elemwise_add(b, lhs), a + b, np.ndarray)


@pytest.mark.parametrize("name", ["_maximum", "_minimum", "_hypot", "_power"])
@pytest.mark.parametrize("sparse", [csr_of, rows_of])
def test_every_pair_of_special_values(sparse, name):
    a, b = map(np.array, np.meshgrid(*[[0, 1.5, -2, np.inf, -np.inf, np.nan, 5e-324]] * 2))
    (result,) = mxops.invoke(name, [sparse(a), sparse(b)])
    np.testing.assert_array_equal(result if name == "_power" else result.toarray(), mxops.invoke(name, [a, b])[0])


def test_a_result_has_its_first_inputs_class():
    eye = np.eye(3)
    assert type(mxops.maximum(csr_matrix(eye), csr_array(eye))) is csr_matrix
    assert type(mxops.maximum(csr_array(eye), csr_matrix(eye))) is csr_array
    assert type(mxops.clip(csr_matrix(eye), 0, 1)) is csr_matrix


def test_results_share_no_memory_with_inputs():
    csr, rows = csr_array(np.eye(3)), rows_of(np.eye(3))
    for value, fields in [(csr, ["data", "indices", "indptr"]), (rows, ["data", "indices"])]:
        for result in (mxops.clip(value, 0, 1), mxops.maximum(value, value)):
            assert not any(np.shares_memory(getattr(result, field), getattr(value, field)) for field in fields)


@pytest.mark.parametrize("sparse", [csr_of, rows_of])
def test_a_negative_integer_exponent_is_refused(sparse):
    with pytest.raises(ValueError, match="power: the negative exponent -1"):
        mxops.power(sparse(np.array([[2, 0]])), sparse(np.array([[0, -1]])))


def test_cost_follows_the_stored_entries():
    shape = (10**11, 2)
    lhs, rhs = mxops.RowSparse([[1.0, -2]], [10**11 - 1], shape), mxops.RowSparse([[3.0, -4]], [7], shape)
    result = mxops.clip(mxops.maximum(lhs, rhs), None, 2)
    assert (result.shape, result.indices.tolist(), result.data.tolist()) == (shape, [7, 10**11 - 1], [[2, 0], [1, 0]])
    wide = csr_array(([1.0, 2, -3], [10**12, 5, 10**12], [0, 3, 3]), shape=(2, 10**13))
    result = mxops.hypot(wide, wide * 0)
    assert (result.indices.tolist(), result.data.tolist()) == ([5, 10**12], [2, 2])
