"""Sparse values through the executor and through `grad`. A fallback to dense would warn, and so fail."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from mxops import RowSparse, Variable

TABLE = np.arange(12.0).reshape(6, 2)
LEFT, RIGHT = np.array([1, 4, 1]), np.array([4, 0, 1])


def similarity(table, left, right, rows=6, sparse=(True, True)):
    first = mxops.embedding(left, table, rows, 2, sparse_grad=sparse[0])
    return mxops.sum(first * mxops.embedding(right, table, rows, 2, sparse_grad=sparse[1]))


def expected_gradient():
    gradient = np.zeros_like(TABLE)
    np.add.at(gradient, LEFT, TABLE[RIGHT])
    np.add.at(gradient, RIGHT, TABLE[LEFT])
    return gradient


def bound(function, arrays, request="write"):
    names = [f"input{position}" for position in range(len(arrays))]
    run = function(*map(Variable, names)).bind(dict(zip(names, arrays, strict=True)), {"input0": request})
    run.forward()
    return run


@pytest.fixture(params=["grad", "executor"])
def gradient_of(request):
    if request.param == "grad":
        return lambda function, *arrays: mxops.grad(function)(*arrays)
    return lambda function, *arrays: bound(function, arrays).backward()["input0"]


def test_a_table_used_twice_stays_sparse(gradient_of):
    found = gradient_of(similarity, TABLE, LEFT, RIGHT)
    assert found.indices.tolist() == [0, 1, 4]
    assert_array_equal(found.toarray(), expected_gradient())


@pytest.mark.parametrize("sparse", [(True, False), (False, True)])
def test_a_sparse_and_a_dense_gradient_sum_to_a_dense_one(gradient_of, sparse):
    found = gradient_of(lambda *inputs: similarity(*inputs, sparse=sparse), TABLE, LEFT, RIGHT)
    assert type(found) is np.ndarray
    assert_array_equal(found, expected_gradient())


def test_a_huge_row_sparse_table(gradient_of):
    table = RowSparse(TABLE, np.arange(6) * 10**9, (10**10, 2))
    found = gradient_of(lambda *inputs: similarity(*inputs, rows=10**10), table, LEFT * 10**9, RIGHT * 10**9)
    assert found.indices.tolist() == [0, 10**9, 4 * 10**9]
    assert_array_equal(found.data, expected_gradient()[[0, 1, 4]])


def test_an_unused_row_sparse_argument_gets_no_rows():
    found = mxops.grad(lambda table: 1.0)(RowSparse(TABLE, range(6), (10**11, 2)))
    assert (found.shape, found.indices.size) == ((10**11, 2), 0)


@pytest.mark.parametrize(("request_", "base"), [("write", 0), ("add", 1)])
def test_a_sparse_gradient_into_a_dense_buffer(request_, base):
    buffer = np.ones_like(TABLE)
    bound(similarity, [TABLE, LEFT, RIGHT], request_).backward(out={"input0": buffer})
    assert_array_equal(buffer, base + expected_gradient())


def test_csr_features(gradient_of):
    features = np.array([[0, 2.0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 3]])
    csr = pytest.importorskip("scipy.sparse").csr_array(features)
    found = gradient_of(lambda w, x: mxops.sum(mxops.dot(mxops.clip(x, 0, 5), w) ** 2), TABLE, csr)
    assert_allclose(np.asarray(found), 2 * features.T @ features @ TABLE)


def test_sparse_outputs_are_new():
    rows = RowSparse(TABLE[:2], [1, 3], (6, 2))
    x = Variable("x")
    same, clipped = mxops.Group([x, mxops.clip(x, 0, 2)]).bind({"x": rows}).forward()
    assert not np.shares_memory(same.data, rows.data)
    assert_array_equal([same.data, clipped.data], [TABLE[:2], TABLE[:2].clip(0, 2)])


def test_an_operator_without_a_sparse_kernel_warns():
    run = (mxops.reshape(Variable("x"), (-1,)) + 1).bind({"x": RowSparse([[1.0]], [1], (2, 1))})
    with pytest.warns(mxops.DenseFallbackWarning, match="Reshape"):
        assert_array_equal(run.forward(), [[1, 2]])
