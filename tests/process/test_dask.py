"""The Dask example, on a real cluster and against NumPy."""

import subprocess
import sys

import dask.array as da
import numpy as np
from fresh_python import PATIENCE_SECONDS
from numpy.testing import assert_allclose, assert_array_equal

import dask_embedding


def test_local_cluster_agrees_with_one_process():
    command = [sys.executable, dask_embedding.__file__]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.splitlines()[-2:] == ["lookup agrees: True", "gradient agrees: True"]


def test_uneven_chunks_agree_with_numpy():
    rng = np.random.default_rng(0)
    table, words, heads = rng.normal(size=(9, 4)), rng.integers(0, 9, 50), rng.normal(size=(50, 4))
    sums = np.zeros_like(table)
    np.add.at(sums, words, heads)
    chunked = da.from_array(words, chunks=((1, 30, 19),))
    assert_array_equal(dask_embedding.lookup(chunked, table).compute(), table[words])
    gradient = dask_embedding.table_gradient(chunked, da.from_array(heads, chunks=(7, 2)), len(table))
    assert_allclose(gradient.compute(), sums, atol=1e-12)
