import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops

INF, NAN = np.inf, np.nan
X = np.random.default_rng(0).normal(0, 3, (3, 4, 5))
SPECIAL = np.array([[-INF, -INF], [-INF, 2], [INF, 1], [INF, -INF], [INF, INF], [NAN, 1], [INF, NAN], [3e38, -3e38]])
SPECIAL_RESULTS = np.array([-INF, 2, INF, INF, INF, NAN, NAN, 3e38])


def shares(x, axis):
    return np.exp(x - np.logaddexp.reduce(x, axis, keepdims=True))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", ">f4"])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (0, 1, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("offset", [0, 2000, -2000])
def test_values(dtype, axis, keepdims, offset):
    x = (X + offset).astype(dtype)
    expected = np.atleast_1d(np.logaddexp.reduce(x.astype(float), axis, keepdims=keepdims))
    found, eps = mxops.logsumexp(x, axis, keepdims=keepdims), np.finfo(dtype).eps
    assert (found.shape, found.dtype) == (expected.shape, x.dtype.type)
    assert_allclose(found, expected, rtol=4 * eps, atol=eps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_values(dtype):
    assert_array_equal(mxops.logsumexp(SPECIAL.astype(dtype), 1), SPECIAL_RESULTS.astype(dtype))


def test_a_float16_sum_does_not_overflow():
    assert mxops.logsumexp(np.zeros(100_000, "float16")) == np.float16(np.log(100_000))


def test_empty_and_0d_arrays():
    empty = np.zeros((2, 0), "float32")
    assert_array_equal(mxops.logsumexp(empty, 1), np.full(2, -INF, "float32"), strict=True)
    assert mxops.logsumexp(empty, keepdims=True).tolist() == [[-INF]]
    assert mxops.logsumexp(empty, 0).shape == (0,)
    assert mxops.grad(mxops.logsumexp)(empty).shape == (2, 0)
    assert mxops.logsumexp(3.0).tolist() == [3]


def test_the_gradient_is_softmax_even_far_from_zero():
    x, head = (X + 1e4).astype("float32"), X[:, 0].astype("float32")
    (found,) = mxops.vjp(lambda x: mxops.logsumexp(x, 1), x)[1](head)
    assert_allclose(found, shares(x.astype(float), 1) * head[:, None], rtol=2e-6)


def test_minus_infinity_gets_no_gradient():
    (found,) = mxops.vjp(lambda x: mxops.logsumexp(x, 1), SPECIAL[:2])[1](np.ones(2))
    assert_array_equal(found, [[0, 0], [0, 1]])


def test_a_saved_graph_holds_it(tmp_path):
    mxops.logsumexp(mxops.Variable("x"), -1).save(tmp_path / "graph")
    symbol = mxops.load_symbol(tmp_path / "graph")
    assert_array_equal(symbol.bind({"x": SPECIAL}).forward()[0], SPECIAL_RESULTS)
    run = symbol.bind({"x": X}, grad_req={"x": "write"})
    assert_allclose(run.forward(is_train=True)[0], np.logaddexp.reduce(X, -1), rtol=1e-14)
    assert_allclose(run.backward([np.ones((3, 4))])["x"], shares(X, -1), rtol=1e-13)


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (np.arange(3), {}, TypeError, "int"),
        (None, {}, TypeError, "data"),
        (X, {"axis": 3}, ValueError, "axis"),
        (X, {"axis": (0, -3)}, ValueError, "axis"),
        (X, {"keepdims": "perhaps"}, ValueError, "keepdims"),
    ],
)
def test_refusals(data, options, error, message):
    with pytest.raises(error, match=f"^logsumexp: .*{message}"):
        mxops.logsumexp(data, **options)


@pytest.mark.parametrize("x", [X[0, 0], np.array([1.0, 1.0, -INF, 0.0]), np.array([800.0, 801.0])])
def test_hessian(x):
    p = shares(x - x.max(), 0)
    assert_allclose(mxops.hessian(mxops.logsumexp)(x).reshape(len(x), -1), np.diag(p) - np.outer(p, p), atol=1e-15)
