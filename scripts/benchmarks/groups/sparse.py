"""CSR rows beside SciPy, and a sparse Embedding update beside PyTorch.

A CSR matrix is square, and travels between processes as its three arrays.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.groups.indexing import TABLE, TOKENS, add_rows
from benchmarks.inputs import InputMaker, Shapes
from benchmarks.workload import ACCUMULATED, Function, Staged, Workload, spelled

# The extent, the mean number of entries in a row, and the columns of a dense factor.
MATRIX = Shapes((20000, 50, 64), (1000, 20, 16), (200000, 50, 64), (20011, 47, 63), (200000, 5, 8))
SMALL_BATCH = (64, 6)
RATE = 0.1


def csr_arrays(make: InputMaker) -> list[np.ndarray]:
    """Random entries and the diagonal, so that no row or column is empty."""
    extent, per_row, _ = make.shape(MATRIX)
    places = np.union1d(make.ids((extent * (per_row - 1),), extent**2), np.arange(extent) * (extent + 1))
    indptr = np.searchsorted(places, np.arange(extent + 1) * extent)
    return [make.floats(places.shape), (places % extent).astype(np.int32), indptr.astype(np.int32)]


def on_csr(function: Function, matrices: int = 1) -> Staged:
    """A spelling whose first inputs are SciPy arrays, built before the timing starts."""

    def stage(_module: ModuleType, *arrays: np.ndarray) -> tuple[Function, Sequence[Any]]:
        from scipy.sparse import csr_array

        shape = (len(arrays[2]) - 1,) * 2
        built = [csr_array(arrays[start : start + 3], shape=shape) for start in range(0, 3 * matrices, 3)]
        return function, [*built, *arrays[3 * matrices :]]

    return Staged(stage)


def entries(csr: Any) -> tuple[np.ndarray, np.ndarray]:
    return csr.data, csr.indices


def row_numbers(indptr: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def numpy_maximum(_numpy: ModuleType, *arrays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    extent = len(arrays[2]) - 1
    places = [row_numbers(indptr) * extent + indices for _, indices, indptr in (arrays[:3], arrays[3:])]
    union = np.union1d(*places)
    sides = np.zeros((2, len(union)), arrays[0].dtype)
    for side, own, data in zip(sides, places, arrays[::3], strict=True):
        side[np.searchsorted(union, own)] = data
    larger = sides.max(axis=0)
    return larger[larger != 0], (union[larger != 0] % extent).astype(np.int32)


def numpy_dot(_numpy: ModuleType, data: Any, indices: Any, indptr: Any, x: Any) -> np.ndarray:
    return np.stack([np.add.reduceat(data * column[indices], indptr[:-1]) for column in x.T], axis=1)


def numpy_transposed_dot(_numpy: ModuleType, data: Any, indices: Any, indptr: Any, x: Any) -> np.ndarray:
    rows = row_numbers(indptr)
    return np.stack([np.bincount(indices, data * column[rows]) for column in x.T], axis=1).astype(x.dtype)


def matrix_and_factor(make: InputMaker) -> list[np.ndarray]:
    extent, _, columns = make.shape(MATRIX)
    return [*csr_arrays(make), make.floats((extent, columns))]


def updating(update: Function) -> Staged:
    """A spelling that changes a copy of the table in place."""
    return Staged(lambda _module, g, ids, table: (update, (g, ids, table * 1)))


def mxops_update(mx: ModuleType, g: np.ndarray, ids: np.ndarray, table: np.ndarray) -> np.ndarray:
    attrs = {"input_dim": table.shape[0], "output_dim": table.shape[1], "sparse_grad": True}
    _, gradient = mx.get_op("Embedding").backward([g], [ids, table], [g], attrs)
    gradient.add_to(table, -RATE)
    return table


def numpy_update(_numpy: ModuleType, g: np.ndarray, ids: np.ndarray, table: np.ndarray) -> np.ndarray:
    return add_rows(table, ids, -RATE * g)


def torch_update(torch: ModuleType, g: Any, ids: Any, table: Any) -> Any:
    """What autograd and SGD call for a sparse Embedding, without their own overhead."""
    return table.add_(torch.ops.aten.embedding_backward(g, ids, len(table), -1, False, True), alpha=-RATE)


def embedding_update(name: str, tokens: Shapes | tuple[int, ...]) -> Workload:
    def inputs(make: InputMaker) -> list[np.ndarray]:
        rows, columns = make.shape(TABLE)
        return [make.floats((*make.shape(tokens), columns)), make.zipf_ids(tokens, rows), make.floats(TABLE)]

    spellings = spelled(mxops=updating(mxops_update), numpy=updating(numpy_update), torch=updating(torch_update))
    return Workload(name, inputs, spellings, ACCUMULATED, bytes_read=None)


WORKLOADS = [
    Workload(
        "CSR maximum",
        lambda make: [*csr_arrays(make), *csr_arrays(make)],
        spelled(
            mxops=on_csr(lambda mx, a, b: entries(mx.maximum(a, b)), matrices=2),
            numpy=numpy_maximum,
            scipy=on_csr(lambda scipy, a, b: entries(a.maximum(b)), matrices=2),
        ),
        needs=["scipy"],
    ),
    Workload(
        "CSR dot",
        matrix_and_factor,
        spelled(mxops=on_csr(lambda mx, a, x: mx.dot(a, x)), numpy=numpy_dot, scipy=on_csr(lambda scipy, a, x: a @ x)),
        ACCUMULATED,
        needs=["scipy"],
    ),
    Workload(
        "CSR dot transposed",
        matrix_and_factor,
        spelled(
            mxops=on_csr(lambda mx, a, x: mx.dot(a, x, transpose_a=True).data),
            numpy=numpy_transposed_dot,
            scipy=on_csr(lambda scipy, a, x: a.T @ x),
        ),
        ACCUMULATED,
        needs=["scipy"],
    ),
    embedding_update("sparse Embedding update", TOKENS),
    embedding_update("sparse Embedding, small batch", SMALL_BATCH),
]
