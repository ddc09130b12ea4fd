"""slice, take and Embedding on sparse inputs, against NumPy."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sparse_samples import CSR_FORMS, PATTERNS, assert_stands_for, csr_of, rows_of, some_rows, whole_numbers

import mxops

CUTS = np.s_[:, 1:3, -4:, 5:2, ::3, ::-1]


@pytest.mark.parametrize("form", CSR_FORMS)
@pytest.mark.parametrize(("shape", "density"), PATTERNS)
def test_slice_and_take(shape, density, form):
    rng = np.random.default_rng(0)
    dense = whole_numbers(rng, shape, "float32", density)
    csr = CSR_FORMS[form](dense, rng)
    for rows in CUTS:
        assert_stands_for(mxops.slice(csr, (rows.start,), (rows.stop,), (rows.step,)), dense[rows], csr_array)
        for columns in CUTS[:4]:
            result = mxops.slice(csr, (rows.start, columns.start), (rows.stop, columns.stop), (rows.step, 1))
            assert_stands_for(result, dense[rows, columns], csr_array)
    for count in (0, 2 * shape[0]):
        indices = rng.integers(-3, shape[0] + 3, count)
        for mode in ("clip", "wrap"):
            expected = dense.take(indices, 0, mode=mode)
            assert_stands_for(mxops.take(csr, indices, mode=mode), expected, csr_array)
            assert_stands_for(mxops.take(csr, indices.astype("float32"), -2, mode=mode), expected, csr_array)


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "complex128"])
def test_moving_takes_any_dtype(dtype):
    dense = np.array([[0, 1, 0], [1, 0, 1]], dtype)
    assert_stands_for(mxops.take(csr_of(dense), [1, 1, 0]), dense[[1, 1, 0]], csr_array)
    assert_stands_for(mxops.embedding([1, 0], rows_of(dense)), dense[[1, 0]], np.ndarray)


def test_take_refuses_what_it_refuses_for_dense_inputs():
    with pytest.raises(IndexError, match="take: indices holds 3"):
        mxops.take(csr_array(np.eye(3)), [3], mode="raise")
    with pytest.raises(IndexError, match="empty axis"):
        mxops.take(csr_array((0, 3)), [0])


@pytest.mark.parametrize("index_shape", [(), (0,), (4, 5), (5000,)])
def test_embedding_with_a_row_sparse_weight(index_shape):
    rng = np.random.default_rng(1)
    indices = rng.integers(-5, 45, index_shape)
    for weight in (some_rows(rng, (40, 33)), np.zeros((40, 3))):
        assert_stands_for(mxops.embedding(indices, rows_of(weight)), weight.take(indices, 0, mode="clip"), np.ndarray)


@pytest.mark.parametrize("sparse", [np.asarray, rows_of])
def test_sparse_embedding_gradient(sparse):
    rng = np.random.default_rng(2)
    weight, indices, head = some_rows(rng, (50, 4)), rng.integers(-5, 55, (6, 3)), whole_numbers(rng, (6, 3, 4))
    expected = np.zeros_like(weight)
    np.add.at(expected, indices.clip(0, 49), head)
    attrs = {"input_dim": 50, "output_dim": 4, "sparse_grad": True}
    arguments = [head], [indices, sparse(weight)], [head], attrs
    by_indices, by_weight = mxops.get_op("Embedding").backward(*arguments)
    assert by_indices is None
    assert_stands_for(by_weight, expected, mxops.RowSparse)
    np.testing.assert_array_equal(by_weight.indices, np.unique(indices.clip(0, 49)))
    total = np.ones_like(weight)
    mxops.get_op("Embedding").backward(*arguments, out=[None, total], req="add")
    np.testing.assert_array_equal(total, expected + 1)


def test_a_table_of_ten_billion_rows():
    last = 10**10 - 1
    weight, indices = mxops.RowSparse([[1.0, 2.0]], [last], (10**10, 2)), np.array([last, 3, 10**12])
    found = mxops.embedding(indices, weight)
    assert found.tolist() == [[1, 2], [0, 0], [1, 2]]
    attrs = {"input_dim": 10**10, "output_dim": 2, "sparse_grad": True}
    _, gradient = mxops.get_op("Embedding").backward([found + 1], [indices, weight], [found], attrs)
    assert (gradient.indices.tolist(), gradient.data.tolist()) == ([3, last], [[1, 1], [4, 6]])
