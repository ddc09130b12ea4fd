"""Many Python threads calling at once, through the shared caches of plans and buffers."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mxops

CALLERS = 6


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def check_each_family(rng, rows, columns):
    x = rng.integers(-4, 5, (rows, columns)).astype(np.float32)
    indices = rng.integers(0, rows, rows)
    sums = np.zeros_like(x)
    np.add.at(sums, indices, x)
    taken = mxops.take(x, indices)
    assert_array_equal(taken, x[indices])
    assert_array_equal(mxops.get_op("take").backward([x], [x, indices], [taken])[0], sums)
    assert_array_equal(mxops.transpose(x), x.T)
    assert_array_equal(mxops.add(x, x[0]), x + x[0])
    assert_array_equal(mxops.sum(x, axis=0), x.sum(0))
    assert_array_equal(mxops.dot(x, x[:3], transpose_b=True), x @ x[:3].T)


@pytest.mark.parametrize(
    "shapes", [[(500, 300)] * 3, [(rows, 5) for rows in range(3, 50)]], ids=["one-shared-plan", "many-plans"]
)
def test_callers_get_their_own_results(shapes):
    start = threading.Barrier(CALLERS)

    def call(seed):
        rng = np.random.default_rng(seed)
        start.wait()
        with mxops.num_threads(1 + seed % 3):
            for shape in shapes:
                check_each_family(rng, *shape)

    with ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(call, range(CALLERS)))
