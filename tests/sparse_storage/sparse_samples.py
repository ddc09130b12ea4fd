"""Seeded sparse values, each with the dense array that it stands for."""

import numpy as np
import scipy.sparse

import mxops

DTYPES = ["float32", "float64", "int8", "uint8", "int32", "int64"]
# Shapes and densities: empty, all zero, with empty rows, full, and large enough for threads.
PATTERNS = [((0, 4), 0.5), ((4, 0), 0.5), ((5, 7), 0), ((1, 1), 1), ((23, 9), 0.1), ((6, 40), 1), ((700, 300), 0.3)]


def whole_numbers(rng, shape, dtype="float64", density=1):
    """Small whole numbers, so that sums of them are exact in any order."""
    values = rng.integers(0 if dtype == "uint8" else -4, 5, shape)
    return (values * (rng.random(shape) < density)).astype(dtype)


def with_arrays(shape, data, indices, indptr, kind=scipy.sparse.csr_array):
    """Sets the arrays directly, past SciPy's checks and conversions."""
    csr = kind(shape)
    csr.data, csr.indices, csr.indptr = np.asarray(data), np.asarray(indices), np.asarray(indptr)
    return csr


def csr_of(dense, index_dtype="int32", kind=scipy.sparse.csr_array):
    csr = kind(dense)
    return with_arrays(dense.shape, csr.data, csr.indices.astype(index_dtype), csr.indptr.astype(index_dtype), kind)


def untidy_csr_of(dense, rng, index_dtype="int32"):
    """Columns are shuffled, every value is split over two entries, and some zeros are stored."""
    rows, columns = np.nonzero((dense != 0) | (rng.random(dense.shape) < 0.1))
    shares = whole_numbers(rng, len(rows), dense.dtype.name)
    data = np.concatenate([shares, dense[rows, columns] - shares])
    rows, columns = np.tile(rows, 2), np.tile(columns, 2)
    order = np.lexsort([rng.random(len(rows)), rows])
    indptr = np.searchsorted(rows[order], np.arange(len(dense) + 1)).astype(index_dtype)
    csr = with_arrays(dense.shape, data[order], columns[order].astype(index_dtype), indptr)
    for array in (csr.data, csr.indices, csr.indptr):
        array.flags.writeable = False
    return csr


def rows_of(dense):
    numbers = np.flatnonzero((dense != 0).any(axis=tuple(range(1, dense.ndim))))
    return mxops.RowSparse(dense[numbers], numbers, dense.shape)


def some_rows(rng, shape, dtype="float64"):
    dense = whole_numbers(rng, shape, dtype)
    dense[rng.random(shape[0]) < 0.6] = 0
    return dense


CSR_FORMS = {
    "int32": lambda dense, _rng: csr_of(dense),
    "int64": lambda dense, _rng: csr_of(dense, "int64"),
    "untidy": untidy_csr_of,
    "untidy int64": lambda dense, rng: untidy_csr_of(dense, rng, "int64"),
}


def assert_stands_for(result, expected, kind):
    assert type(result) is kind
    if scipy.sparse.issparse(result):
        assert len(result.data) == len(result.indices) == result.indptr[-1]
        result.check_format(full_check=True)
    elif kind is mxops.RowSparse:
        assert np.all(np.diff(result.indices) > 0)
    dense = result if kind is np.ndarray else result.toarray()
    np.testing.assert_array_equal(dense, expected, strict=True)
