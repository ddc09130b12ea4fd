"""The Dask example, on a real cluster and against NumPy."""

import subprocess
import sys

import dask.array as da
import numpy as np
from dask.distributed import Client
from fresh_python import PATIENCE_SECONDS
from numpy.testing import assert_allclose, assert_array_equal

import dask_embedding
import mxops


def test_local_cluster_agrees_with_one_process():
    command = [sys.executable, dask_embedding.__file__]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.splitlines()[-3:] == [
        "prediction agrees: True",
        "lookup agrees: True",
        "gradient agrees: True",
    ]


def test_uneven_chunks_agree_with_numpy():
    rng = np.random.default_rng(0)
    table, words, heads = rng.normal(size=(9, 4)), rng.integers(0, 9, 50), rng.normal(size=(50, 4))
    sums = np.zeros_like(table)
    np.add.at(sums, words, heads)
    chunked = da.from_array(words, chunks=((1, 30, 19),))
    assert_array_equal(dask_embedding.lookup(chunked, table).compute(), table[words])
    gradient = dask_embedding.table_gradient(chunked, da.from_array(heads, chunks=(7, 2)), len(table))
    assert_allclose(gradient.compute(), sums, atol=1e-12)


class CountedModel(mxops.Model):
    arrivals = 0

    def __reduce__(self):
        return arrive, (self.symbol, self.params)


def arrive(symbol, params):
    CountedModel.arrivals += 1
    return CountedModel(symbol, params)


def test_prediction_sends_the_model_once_to_each_worker():
    rng = np.random.default_rng(0)
    rows, weight = rng.normal(size=(50, 2, 3)), rng.normal(size=(6, 4))
    model = CountedModel(mxops.dot(mxops.flatten(mxops.Variable("x")), mxops.Variable("w")), {"w": weight})
    # Workers in this process, so that arrivals can be counted, but behind sockets, so that what they get is pickled.
    cluster = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **cluster) as client:
        found = dask_embedding.predict(client, model, da.from_array(rows, chunks=(4, 1, 3))).compute()
    assert_allclose(found, rows.reshape(50, 6) @ weight, atol=1e-12)
    assert CountedModel.arrivals == 2
