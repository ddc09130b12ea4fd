"""RowSparse beside dense arrays."""

import pickle

import numpy as np
import pytest

import mxops
from ops.helpers import ARITHMETIC, assert_equal, f32, gradients, ramp, refused, zeros
from table import layouts

DENSE = f32([[0, 0], [0, 1], [0, 0], [2, 3]])


def rows(dtype="float32"):
    return mxops.RowSparse(ramp(2, 2).astype(dtype), [1, 3], (4, 2))


def test_attributes_and_dense_forms():
    for sparse in rows(), pickle.loads(pickle.dumps(rows())):
        assert (sparse.shape, sparse.dtype, sparse.indices.tolist()) == ((4, 2), "float32", [1, 3])
        assert_equal(sparse.data, ramp(2, 2))
        assert_equal(sparse.toarray(), DENSE)
        assert_equal(np.asarray(sparse), DENSE)


@pytest.mark.parametrize("indices", [[3, 1], [1, 1], [-1, 0], [1, 4], [1.0, 3.0], [[1, 3]], [1]])
def test_bad_row_numbers_are_refused(indices):
    with refused("RowSparse: (indices|data)", (ValueError, TypeError, IndexError)):
        mxops.RowSparse(ramp(2, 2), indices, (4, 2))


@pytest.mark.parametrize("dtype", ARITHMETIC)
def test_add_to_a_table_in_any_layout(dtype):
    for layout in layouts.WRITABLE:
        table = layout(np.ones((4, 2), dtype))
        rows(dtype).add_to(table)
        rows(dtype).add_to(table, scale=2)
        assert_equal(table, 1 + 3 * DENSE)


def test_add_to_refuses_a_table_or_scale_that_does_not_fit():
    rows().add_to(zeros(4, 2))
    for table in zeros(3, 2), np.zeros((4, 2)), layouts.read_only(zeros(4, 2)), DENSE.tolist():
        with refused("table", (ValueError, TypeError)):
            rows().add_to(table)
    with refused("scale"):
        rows("int32").add_to(np.zeros((4, 2), "int32"), 0.5)


def test_add_to_the_table_that_holds_the_rows():
    table = ramp(3, 1) + 1
    mxops.RowSparse(table[:2], [1, 2], (3, 1)).add_to(table)
    assert_equal(table, [[1], [3], [5]])


def test_a_sparse_gradient_holds_the_rows_used_and_can_go_to_a_dense_out():
    inputs, attrs = [np.int32([3, 1, 3]), zeros(4, 2)], {"input_dim": 4, "output_dim": 2, "sparse_grad": True}
    expected = f32([[0, 0], [1, 1], [0, 0], [2, 2]])
    for _ in range(2):
        gradient = gradients("Embedding", inputs, **attrs)[1]
        assert_equal(gradient.indices, [1, 3])
        assert_equal(gradient.toarray(), expected)
        for req, kept in ("write", 0), ("add", 7):
            out = [None, zeros(4, 2) + 7]
            assert_equal(gradients("Embedding", inputs, out=out, req=req, **attrs)[1], expected + kept)
