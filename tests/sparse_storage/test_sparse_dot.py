"""Products with a CSR matrix and their gradients, against NumPy."""

import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix
from sparse_samples import CSR_FORMS, DTYPES, PATTERNS, assert_stands_for, csr_of, rows_of, some_rows, whole_numbers

import mxops

KINDS = {"default": np.ndarray, "row_sparse": mxops.RowSparse, "csr": csr_array}
FLAGS = list(itertools.product([False, True], repeat=2))


@pytest.mark.parametrize("form", CSR_FORMS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("width", [1, 3, 5])
def test_patterns(width, dtype, form):
    rng = np.random.default_rng(0)
    for shape, density in [*PATTERNS, ((9, 4000), 0.002)]:
        dense = whole_numbers(rng, shape, dtype, density)
        csr = CSR_FORMS[form](dense, rng)
        right, left = whole_numbers(rng, (shape[1], width), dtype), whole_numbers(rng, (shape[0], width), dtype)
        assert_stands_for(mxops.dot(csr, right), dense @ right, np.ndarray)
        result = mxops.dot(csr, left, transpose_a=True)
        assert_stands_for(result, dense.T @ left, mxops.RowSparse)
        np.testing.assert_array_equal(result.indices, np.unique(csr.indices))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_every_width(dtype):
    rng = np.random.default_rng(1)
    dense = whole_numbers(rng, (6, 400), dtype, np.array([[0, 0.01, 0.1, 0.3, 0.6, 1]]).T)
    for width in [*range(70), 127, 128, 129, 300]:
        factor = whole_numbers(rng, (400, width), dtype)
        np.testing.assert_array_equal(mxops.dot(csr_of(dense), factor), dense @ factor, strict=True)
        assert_stands_for(mxops.dot(csr_of(dense.T), factor, transpose_a=True), dense @ factor, mxops.RowSparse)


@pytest.mark.parametrize("rest", [(), (2, 3)])
def test_a_factor_of_any_rank(rest):
    rng = np.random.default_rng(2)
    dense, factor = whole_numbers(rng, (4, 4), density=0.5), whole_numbers(rng, (4, *rest))
    assert_stands_for(mxops.dot(csr_of(dense), factor), np.tensordot(dense, factor, 1), np.ndarray)
    result = mxops.dot(csr_of(dense), np.moveaxis(factor, 0, -1), transpose_a=True, transpose_b=True)
    assert_stands_for(result, np.tensordot(dense.T, factor, 1), mxops.RowSparse)


@pytest.mark.parametrize("stype", KINDS)
@pytest.mark.parametrize(("flip_a", "flip_b"), FLAGS)
@pytest.mark.parametrize("sparse", [np.asarray, csr_of])
def test_forward_stype(sparse, flip_a, flip_b, stype):
    rng = np.random.default_rng(3)
    a, b = whole_numbers(rng, (9, 6), density=0.15), whole_numbers(rng, (6, 4))
    lhs, rhs = sparse(a.T if flip_a else a), b.T if flip_b else b
    flags = {"transpose_a": flip_a, "transpose_b": flip_b, "forward_stype": stype}
    assert_stands_for(mxops.dot(lhs, rhs, **flags), a @ b, KINDS[stype])
    assert_stands_for(mxops.dot(lhs, rhs, **flags, out=np.ones((9, 4)), req="add"), a @ b + 1, np.ndarray)


def test_a_forced_csr_result():
    eye = np.eye(2)
    assert type(mxops.dot(csr_matrix(eye), eye, forward_stype="csr")) is csr_matrix
    with pytest.warns(mxops.DenseFallbackWarning):
        assert_stands_for(mxops.dot(eye, csr_matrix(eye), forward_stype="csr"), eye, csr_matrix)
    with pytest.raises(ValueError, match="not that of a matrix"):
        mxops.dot(csr_array(eye), np.ones(2), forward_stype="csr")


@pytest.mark.parametrize("form", CSR_FORMS)
@pytest.mark.parametrize(("flip_a", "flip_b"), FLAGS)
def test_gradients(flip_a, flip_b, form):
    rng = np.random.default_rng(4)
    a, b, head = whole_numbers(rng, (9, 6), density=0.2), whole_numbers(rng, (6, 4)), some_rows(rng, (9, 4))
    inputs = [CSR_FORMS[form](a.T if flip_a else a, rng), b.T if flip_b else b]
    attrs = {"transpose_a": flip_a, "transpose_b": flip_b}
    outputs = mxops.invoke("dot", inputs, attrs)
    for given in [head, rows_of(head)] if flip_a else [head]:
        by_lhs, by_rhs = mxops.get_op("dot").backward([given], inputs, outputs, attrs)
        assert_stands_for(by_lhs, b @ head.T if flip_a else head @ b.T, np.ndarray)
        kind = np.ndarray if flip_a or flip_b else mxops.RowSparse
        assert_stands_for(by_rhs, head.T @ a if flip_b else a.T @ head, kind)


def test_a_trillion_columns():
    csr = csr_array(([2.0, 3, 4], [10**12 - 1, 5, 5], [0, 2, 3]), shape=(2, 10**12))
    factor, attrs = np.array([[1.0], [10]]), {"transpose_a": True}
    result = mxops.dot(csr, factor, **attrs)
    assert (result.indices.tolist(), result.data.tolist()) == ([5, 10**12 - 1], [[43], [2]])
    by_lhs, by_rhs = mxops.get_op("dot").backward([result], [csr, factor], [result], attrs, req=["null", "write"])
    assert (by_lhs, by_rhs.tolist()) == (None, [[133], [172]])


@pytest.mark.parametrize("width", [1, 20])
def test_long_sums_do_not_drift(width):
    count = 200_000
    row, ones = np.full((1, count), 0.1, "float32"), np.ones((count, width), "float32")
    np.testing.assert_allclose(mxops.dot(csr_of(row), ones), count / 10, rtol=2e-6)
    np.testing.assert_allclose(mxops.dot(csr_of(row.T), ones, transpose_a=True).data, count / 10, rtol=2e-6)


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("width", [1, 9])
def test_the_same_bits_at_any_thread_count(width, flip):
    rng = np.random.default_rng(5)
    dense, factor = rng.random((500, 500)), rng.random((500, width))
    csr, results = csr_of(dense * (dense < 0.4)), []
    for count in (1, 2, 5):
        with mxops.num_threads(count):
            results.append(np.asarray(mxops.dot(csr, factor, transpose_a=flip)).tobytes())
    assert len(set(results)) == 1
