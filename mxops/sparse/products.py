"""Products of a CSR matrix and a dense array, whose axes after the first count as one."""

import math

import numpy as np

from mxops.core.row_sparse import RowSparse
from mxops.kernels.planning import Array, DType, working_dtype
from mxops.kernels.sparse.csr import Csr
from mxops.kernels.sparse.product import multiply
from mxops.kernels.sparse.rows import find
from mxops.kernels.sparse.transposition import transpose
from mxops.sparse.precision import cast, cast_csr


def _summing_dtype(dtype: DType) -> DType:
    """An int64 sum wraps to the same value as a narrower one."""
    return working_dtype(dtype) if dtype.kind == "f" else np.dtype(np.int64)


def times(csr: Csr, factor: Array) -> Array:
    """csr · factor."""
    working, rest = _summing_dtype(factor.dtype), factor.shape[1:]
    matrix = cast(factor, working).reshape(len(factor), math.prod(rest))
    return cast(multiply(cast_csr(csr, working), matrix), factor.dtype).reshape(csr.shape[0], *rest)


def transposed_times(csr: Csr, factor: Array) -> RowSparse:
    """csrᵀ · factor, which has a row for each column that `csr` uses."""
    transposed, numbers = transpose(cast_csr(csr, _summing_dtype(csr.dtype)))
    return RowSparse._unchecked(times(transposed, factor), numbers, (csr.shape[1], *factor.shape[1:]))


def times_rows(csr: Csr, factor: RowSparse) -> Array:
    """csr · factor. The columns are pointed at the stored rows, or else at one more row of zeros."""
    rows = np.concatenate([np.zeros((1, *factor.shape[1:]), factor.dtype), factor.data])
    places = find(factor.indices, csr.indices.astype(np.int64, copy=False)) + 1
    return times(Csr(csr.data, places, csr.indptr.astype(np.int64, copy=False), (csr.shape[0], len(rows))), rows)
