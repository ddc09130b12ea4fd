import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mxops

X = np.linspace(-6, 6, 25)
CDF = np.array([math.erfc(-x / math.sqrt(2)) / 2 for x in X])
BELL = np.exp(-(X**2) / 2) / math.sqrt(2 * math.pi)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_values(dtype):
    found, limits = mxops.gelu(X.astype(dtype)), np.finfo(dtype)
    assert found.dtype == dtype
    assert_allclose(found, X * CDF, rtol=32 * limits.eps, atol=limits.smallest_subnormal)


def test_out_and_req():
    out = np.ones_like(X)
    assert mxops.gelu(X, out=out, req="add") is out
    assert_allclose(out, 1 + X * CDF, rtol=1e-14)


def test_gradient():
    assert_allclose(mxops.grad(lambda x: mxops.sum(mxops.gelu(x)))(X), CDF + X * BELL, rtol=1e-13)


def test_a_saved_graph_holds_it(tmp_path):
    mxops.gelu(mxops.Variable("x"), name="node").save(tmp_path / "graph")
    symbol = mxops.load_symbol(tmp_path / "graph")
    assert symbol.list_outputs() == ["node_output"]
    assert_allclose(symbol.bind({"x": X}).forward()[0], X * CDF, rtol=1e-13)


def test_second_derivative():
    slopes = mxops.grad(lambda x: mxops.sum(mxops.gelu(x)))
    assert_allclose(mxops.grad(lambda x: mxops.sum(slopes(x)))(X), (2 - X**2) * BELL, rtol=1e-12)
