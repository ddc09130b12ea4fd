"""Large rows that gather and scatter."""

from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.backward import autograd, table_backward
from benchmarks.inputs import MATRIX, Input, InputMaker, Shapes
from benchmarks.workload import ACCUMULATED, Workload, spelled

TOKENS = Shapes((256, 128), (16, 32), (2560, 128), (257, 127), (4096, 128))
TABLE = Shapes((50000, 128), (500, 128), (500000, 128), (50021, 127), (800000, 8))
CHOICES = Shapes((262144, 16), (4096, 16), (2621440, 16), (262147, 17), (1398101, 3))
CLASSES = Shapes((8192, 1000), (256, 250), (81920, 1000), (8191, 1001), (1365333, 6))

CACHE_LINE = 64


def ids_and_table(make: InputMaker) -> list[np.ndarray]:
    return [make.zipf_ids(TOKENS, make.shape(TABLE)[0]), make.floats(TABLE)]


def matrix_and_columns(make: InputMaker) -> list[np.ndarray]:
    columns = make.shape(MATRIX)[1]
    return [make.floats(MATRIX), make.ids((columns,), columns)]


def matrix_and_choices(make: InputMaker) -> list[np.ndarray]:
    rows, columns = make.shape(CHOICES)
    return [make.floats(CHOICES), make.ids((rows,), columns)]


def labels(make: InputMaker) -> list[Input]:
    count, depth = make.shape(CLASSES)
    return [make.ids((count,), depth), depth, make.dtype]


def add_rows(table: np.ndarray, ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`np.add.at(table, ids, rows)` by flat positions, for which NumPy has a far faster loop."""
    width = table.shape[1]
    positions = ids.reshape(-1, 1) * width + np.arange(width)
    np.add.at(table.reshape(-1), positions.reshape(-1), rows.reshape(-1))
    return table


def numpy_one_hot(numpy: ModuleType, ids: np.ndarray, depth: int, dtype: str) -> np.ndarray:
    result = np.zeros((len(ids), depth), dtype)
    result[np.arange(len(ids)), ids] = 1
    return result


def torch_one_hot(torch: ModuleType, ids: Any, depth: int, dtype: str) -> Any:
    return torch.zeros(len(ids), depth, dtype=getattr(torch, dtype)).scatter_(1, ids[:, None], 1)


def numpy_filled_copy(numpy: ModuleType, x: np.ndarray) -> np.ndarray:
    result = x.copy()
    np.fill_diagonal(result, 1.0)
    return result


WORKLOADS = [
    Workload(
        "Embedding",
        ids_and_table,
        spelled(
            mxops=lambda mx, ids, table: mx.embedding(ids, table),
            numpy=[lambda np, ids, table: table.take(ids, 0), lambda np, ids, table: table[ids]],
            torch=lambda torch, ids, table: torch.nn.functional.embedding(ids, table),
            jax=[lambda jnp, ids, table: table[ids], lambda jnp, ids, table: table.take(ids, 0, mode="clip")],
        ),
        bytes_read=lambda ids, table: ids.nbytes + ids.size * table[0].nbytes,
    ),
    Workload(
        "Embedding backward",
        lambda make: [make.floats((*make.shape(TOKENS), make.shape(TABLE)[1])), *ids_and_table(make)],
        spelled(
            mxops=table_backward(
                "Embedding", lambda ids, table: {"input_dim": table.shape[0], "output_dim": table.shape[1]}
            ),
            numpy=lambda np, g, ids, table: add_rows(np.zeros(table.shape, table.dtype), ids, g),
            torch=[
                autograd(lambda torch, ids, table: torch.nn.functional.embedding(ids, table)),
                lambda torch, g, ids, table: torch.zeros_like(table).index_add_(0, ids.ravel(), g.flatten(0, 1)),
            ],
            jax=lambda jnp, g, ids, table: jnp.zeros_like(table).at[ids].add(g),
        ),
        tolerance=ACCUMULATED,
        bytes_read=lambda g, ids, table: g.nbytes + ids.nbytes,
    ),
    Workload(
        "take last axis",
        matrix_and_columns,
        spelled(
            mxops=lambda mx, x, ids: mx.take(x, ids, 1),
            numpy=[lambda np, x, ids: x.take(ids, 1), lambda np, x, ids: x.take(ids, 1, mode="clip")],
            torch=[
                lambda torch, x, ids: x.index_select(1, ids),
                lambda torch, x, ids: x[:, ids],
                lambda torch, x, ids: x.gather(1, ids.expand(len(x), -1)),
            ],
            jax=[lambda jnp, x, ids: x[:, ids], lambda jnp, x, ids: x.take(ids, 1, mode="clip")],
        ),
    ),
    Workload(
        "batch_take",
        matrix_and_choices,
        spelled(
            mxops=lambda mx, x, ids: mx.batch_take(x, ids),
            numpy=[
                lambda np, x, ids: x[np.arange(len(x)), ids],
                lambda np, x, ids: x.take(np.arange(0, x.size, x.shape[1]) + ids),
            ],
            torch=lambda torch, x, ids: x.gather(1, ids[:, None])[:, 0],
            jax=[
                lambda jnp, x, ids: x[jnp.arange(len(x)), ids],
                lambda jnp, x, ids: jnp.take_along_axis(x, ids[:, None], 1, mode="clip")[:, 0],
            ],
        ),
        # Picking one element fetches its whole cache line.
        bytes_read=lambda x, ids: ids.nbytes + min(x.nbytes, len(x) * CACHE_LINE),
    ),
    Workload(
        "one_hot",
        labels,
        spelled(
            mxops=lambda mx, ids, depth, dtype: mx.one_hot(ids, depth, dtype=dtype),
            numpy=[numpy_one_hot, lambda np, ids, depth, dtype: np.eye(depth, dtype=dtype).take(ids, 0)],
            torch=torch_one_hot,
            # The body of jax.nn.one_hot.
            jax=lambda jnp, ids, depth, dtype: (ids[:, None] == jnp.arange(depth)).astype(dtype),
        ),
    ),
    Workload(
        "fill_diagonal copy",
        lambda make: [make.floats(MATRIX)],
        spelled(
            mxops=lambda mx, x: mx.fill_diagonal(x, 1.0, inplace=False),
            numpy=numpy_filled_copy,
            torch=lambda torch, x: x.clone().fill_diagonal_(1.0),
            jax=[
                lambda jnp, x: jnp.fill_diagonal(x, 1.0, inplace=False),
                lambda jnp, x: jnp.where(jnp.eye(*x.shape, dtype=bool), 1.0, x),
            ],
        ),
    ),
]
