"""On a Dask cluster: predict with a saved model, look up word numbers in a table, and sum the table's gradient."""

import sys
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster
from numpy.typing import NDArray

import mxops

Array = NDArray[Any]

DIGITS = Path(__file__).resolve().parents[1] / "tests/data/models/digits"


def predict_chunk(rows: Array, model: mxops.Model) -> Array:
    # Dask already runs a task on every worker thread.
    with mxops.num_threads(1):
        return model(rows)[0]


def lookup_chunk(words: Array, table: Array) -> Array:
    with mxops.num_threads(1):
        return mxops.embedding(words, table)


def gradient_chunk(words: Array, heads: Array, rows: int) -> Array:
    with mxops.num_threads(1):
        attrs = {"input_dim": rows, "output_dim": heads.shape[1]}
        _, gradient = mxops.invoke("_backward_Embedding", [heads, words], attrs)
    return gradient[np.newaxis]


def predict(client: Client, model: mxops.Model, rows: da.Array) -> da.Array:
    """The model's first output for each row. The model is sent to each worker once, and its threads share it."""
    sample = predict_chunk(np.zeros((1, *rows.shape[1:]), rows.dtype), model)
    shared = client.scatter(model, broadcast=True, hash=False)
    return da.map_blocks(
        predict_chunk,
        rows.rechunk(dict.fromkeys(range(1, rows.ndim), -1)),
        shared,
        drop_axis=range(1, rows.ndim),
        new_axis=range(1, sample.ndim),
        chunks=(rows.chunks[0], *sample.shape[1:]),
        meta=sample[:0],
    )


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
    model = mxops.load_model(DIGITS)
    with np.load(DIGITS / "digits.npz") as digits:
        images = np.tile(digits["train_images"], (8, 1, 1, 1))

    with (
        LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        print(f"{len(words)} words in {vectors.numblocks[0]} chunks on {len(client.nthreads())} worker processes")
        found_vectors, found_gradient = dask.compute(vectors, gradient)
        probabilities = predict(client, model, da.from_array(images, chunks=(1_000, -1, -1, -1)))
        print(f"{len(images)} images in {probabilities.numblocks[0]} chunks")
        found_probabilities = probabilities.compute()

    expected = mxops.embedding(words, table)
    attrs = {"input_dim": table.shape[0], "output_dim": table.shape[1]}
    _, expected_gradient = mxops.get_op("Embedding").backward([expected], [words, table], [expected], attrs)
    lookup_agrees = np.array_equal(found_vectors, expected)
    gradient_agrees = np.allclose(found_gradient, expected_gradient, rtol=1e-12, atol=0)
    prediction_agrees = np.allclose(found_probabilities, model(images)[0], rtol=0, atol=1e-5)
    print(f"prediction agrees: {prediction_agrees}\nlookup agrees: {lookup_agrees}\ngradient agrees: {gradient_agrees}")
    return 0 if prediction_agrees and lookup_agrees and gradient_agrees else 1


if __name__ == "__main__":
    sys.exit(main())
