"""Look up chunked word numbers in a table, and sum the table's gradient across chunks, on a Dask cluster."""

import sys
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster
from numpy.typing import NDArray

import mxops

Array = NDArray[Any]


def lookup_chunk(words: Array, table: Array) -> Array:
    # Dask already runs a task on every worker thread.
    with mxops.num_threads(1):
        return mxops.embedding(words, table)


def gradient_chunk(words: Array, heads: Array, rows: int) -> Array:
    with mxops.num_threads(1):
        attrs = {"input_dim": rows, "output_dim": heads.shape[1]}
        _, gradient = mxops.invoke("_backward_Embedding", [heads, words], attrs)
    return gradient[np.newaxis]


def lookup(words: da.Array, table: Array) -> da.Array:
    """The table's row for each of a vector of word numbers."""
    whole_table = dask.delayed(table)  # one node of the graph, not a copy in every task
    chunks = (*words.chunks, table.shape[1])
    meta = np.empty((0, 0), table.dtype)
    return da.map_blocks(lookup_chunk, words, whole_table, new_axis=1, chunks=chunks, meta=meta)


def table_gradient(words: da.Array, heads: da.Array, rows: int) -> da.Array:
    """The gradient of a table of `rows` rows, given that of the lookup's result."""
    per_chunk = da.blockwise(
        gradient_chunk,
        "nrd",
        words,
        "n",
        heads.rechunk({1: -1}),
        "nd",
        rows=rows,
        new_axes={"r": rows},
        adjust_chunks={"n": 1},
        meta=np.empty((0, 0, 0), heads.dtype),
    )
    return per_chunk.sum(axis=0)


def main() -> int:
    rng = np.random.default_rng(0)
    table, words = rng.normal(size=(2_000, 16)), rng.integers(0, 2_000, 100_000)
    vectors = lookup(da.from_array(words, chunks=12_500), table)
    # The loss is half the sum of the vectors' squares, so they are their own gradient.
    gradient = table_gradient(da.from_array(words, chunks=12_500), vectors, len(table))

    with (
        LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        print(f"{len(words)} words in {vectors.numblocks[0]} chunks on {len(client.nthreads())} worker processes")
        found_vectors, found_gradient = dask.compute(vectors, gradient)

    expected = mxops.embedding(words, table)
    attrs = {"input_dim": table.shape[0], "output_dim": table.shape[1]}
    _, expected_gradient = mxops.get_op("Embedding").backward([expected], [words, table], [expected], attrs)
    lookup_agrees = np.array_equal(found_vectors, expected)
    gradient_agrees = np.allclose(found_gradient, expected_gradient, rtol=1e-12, atol=0)
    print(f"lookup agrees: {lookup_agrees}\ngradient agrees: {gradient_agrees}")
    return 0 if lookup_agrees and gradient_agrees else 1


if __name__ == "__main__":
    sys.exit(main())
