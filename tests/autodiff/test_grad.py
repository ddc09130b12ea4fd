"""`grad`, `value_and_grad` and `vjp`, against derivatives worked out on paper."""

import copy
import math
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops

X = np.array([0.5, 2.0])
X.flags.writeable = False


@pytest.mark.parametrize(
    ("function", "derivative"),
    [
        (lambda x: x * x + x, 2 * X + 1),
        (lambda x: 1 - x / 4, [-0.25, -0.25]),
        (lambda x: 3 / x, -3 / X**2),
        (lambda x: 2**x + x**3, 2**X * math.log(2) + 3 * X**2),
        (lambda x: x**x, X**X * (np.log(X) + 1)),
        (lambda x: abs(-x), [1, 1]),
        (lambda x: X * x - np.float64(2) * x, X - 2),
        (lambda x: x * [1, 2], [1, 2]),
        (lambda x: x * X.astype(">f8"), X),
        (lambda x: mxops.take(x, [1, 1]), [0, 2]),
        (lambda x: mxops.take(x, x), [1, 1]),
        (lambda x: mxops.where(x > 1, x * x, x), [1, 4]),
        (lambda x: mxops.cast(x, "float32") * 3, [3, 3]),
        (lambda x: x * np.exp(mxops.block_grad(x)), np.exp(X)),
        (lambda x: X, [0, 0]),
    ],
)
def test_derivatives(function, derivative):
    value, found = mxops.value_and_grad(lambda x: mxops.sum(function(x)))(X)
    assert_allclose(value, np.sum(function(X)))
    assert found.dtype == X.dtype
    assert_allclose(found, derivative)


def test_structures_keywords_and_unused_arguments():
    def loss(unused, params, *, scale):
        first, (second,) = params.pop("layers")
        return mxops.sum(first * second) * scale

    params = {"layers": [X, (X + 1,)], "spare": np.ones((1, 2), np.float32)}
    found, by_unused = mxops.grad(loss, argnums=(-1, 0))(3.0, params, scale=2)
    assert_array_equal(found["layers"][0], 2 * X + 2)
    assert type(found["layers"][1]) is tuple
    assert_array_equal(found["layers"][1][0], 2 * X)
    assert (found["spare"].dtype, found["spare"].tolist(), by_unused.tolist()) == (np.float32, [[0, 0]], 0)


def test_control_flow():
    def grow(x):
        while x < 10:
            x = x * x
        return x if x.item() > 50 else -x

    assert mxops.grad(grow)(2.0) == -4 * 2.0**3
    assert mxops.grad(grow)(3.0) == 4 * 3.0**3


def test_a_long_loop():
    def repeated(x):
        total = x
        for _ in range(5000):
            total = total + x
        return total

    assert mxops.grad(repeated)(1.0) == 5001


def test_a_pullback_can_be_used_again_after_the_result_is_changed():
    result, pullback = mxops.vjp(lambda x: {"grown": mxops.exp(x), "same": x}, X)
    result["grown"].fill(0)
    for scale in (1, 2):
        assert_allclose(pullback({"grown": [scale, scale], "same": X})[0], scale * np.exp(X) + X)


def test_values_that_no_gradient_reads_are_freed():
    def function(x):
        doubled = x * 2
        reference = weakref.ref(doubled._value)
        total = mxops.sum(doubled)
        del doubled
        assert reference() is None
        return total

    assert_array_equal(mxops.grad(function)(X), [2, 2])


@pytest.mark.parametrize("leak", [np.asarray, float, math.exp, lambda x: mxops.sum([x, x])])
def test_a_gradient_is_never_lost_silently(leak):
    with pytest.raises(TypeError, match=r"traced.*np\.stack"):
        mxops.grad(leak)(1.0)


def test_a_backward_entry_can_be_traced():
    assert mxops.grad(lambda x: mxops.invoke("_backward_square", [x, x])[0])(3.0) == 12
    by_branch = mxops.grad(lambda g: mxops.sum(mxops.invoke("_backward_where", [g * g, [1, 0]])[2]))
    assert by_branch(np.array([3.0, 4.0])).tolist() == [0, 8]


def test_an_unrelated_gradient_inside_a_function_is_a_constant():
    assert mxops.grad(lambda x: x * mxops.grad(mxops.square)(3.0))(1.0) == 6


def test_an_exception_leaves_nothing_behind():
    escaped = []

    def failing(x):
        escaped.append(x)
        raise KeyError("own")

    with pytest.raises(KeyError, match="own"):
        mxops.grad(failing)(X)
    with pytest.raises(ValueError, match="kept after its function returned"):
        mxops.exp(escaped[0])
    assert mxops.grad(mxops.square)(3.0) == 6


def test_threads_record_at_the_same_time():
    barrier = threading.Barrier(4, timeout=30)

    def cube(x):
        square = x * x
        barrier.wait()
        return square * x

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(mxops.grad(cube), [1.0, 2.0, 3.0, 4.0])) == [3, 12, 27, 48]


@pytest.mark.parametrize(
    ("attempt", "kind", "message"),
    [
        (lambda: mxops.grad(mxops.exp)(X), ValueError, r"one element, but has shape \(2,\)"),
        (lambda: mxops.grad(lambda x: (x, x))(1.0), TypeError, "one array, not a tuple"),
        (lambda: mxops.grad(lambda x: None)(1.0), TypeError, "result must be an array"),
        (lambda: mxops.grad(X), TypeError, "callable"),
        (lambda: mxops.grad(mxops.exp, 1)(X), ValueError, "argnums has 1"),
        (lambda: mxops.grad(mxops.exp, (0, -1))(X), ValueError, "twice"),
        (lambda: mxops.grad(mxops.exp, 0.5), TypeError, "argnums"),
        (lambda: mxops.grad(mxops.sum)(X > 0), TypeError, "dtype bool"),
        (lambda: mxops.grad(lambda x: mxops.exp(x, out=np.ones(2)))(X), TypeError, "out and req"),
        (lambda: mxops.vjp(mxops.exp, X)[1](np.ones(3)), ValueError, r"shape \(3,\), but \(2,\)"),
        (lambda: mxops.vjp(mxops.exp, X)[1](np.ones(2, np.float32)), TypeError, "float32"),
        (lambda: mxops.vjp(lambda x: [x, x], X)[1]([X]), ValueError, "2 entries"),
    ],
)
def test_misuse_is_refused(attempt, kind, message):
    with pytest.raises(kind, match=message):
        attempt()


@pytest.mark.parametrize("function", [lambda x: mxops.sum(x).item(), lambda x: mxops.sum(x).item() / 2])
def test_returning_an_item_is_refused(function):
    with pytest.raises(TypeError, match="gradient would be lost"):
        mxops.grad(function)(X)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64, np.longdouble, np.int64])
def test_returning_an_item_as_a_numpy_scalar_is_refused(kind):
    with pytest.raises(TypeError, match="gradient would be lost"):
        mxops.grad(lambda x: kind(mxops.sum(x).item()))(X)


def test_a_constant_branch_has_a_zero_gradient():
    assert mxops.grad(lambda x: x if x > 0 else 0.0)(-1.0) == 0
    assert mxops.grad(lambda x: x if x > 0 else np.float32(0))(-1.0) == 0
    assert mxops.grad(lambda x: x if x.item() > 0 else np.zeros(1))(-1.0) == 0


def test_a_deep_copy_keeps_its_gradient():
    gradient = mxops.grad(lambda tree: mxops.sum(copy.deepcopy(tree)["w"] * tree["w"]))({"w": X})
    assert_array_equal(gradient["w"], 2 * X)


def test_a_sparse_value_is_compared_item_by_item():
    def function(rows):
        assert_array_equal(rows == 0, [[True], [False]], strict=True)
        assert_array_equal(rows > 0, [[False], [True]], strict=True)
        return rows

    mxops.vjp(function, mxops.RowSparse(np.ones((1, 1)), [1], (2, 1)))


def test_a_row_sparse_gradient_of_a_huge_result_stays_sparse():
    sparse = pytest.importorskip("scipy.sparse")
    features = sparse.csr_array(([3.0, 2.0], [5, 10**9], [0, 1, 2]), shape=(2, 10**10))
    _, pullback = mxops.vjp(lambda x: mxops.dot(features, x, transpose_a=True), np.ones((2, 2)))
    (gradient,) = pullback(mxops.RowSparse(np.array([[1.0, 2.0]]), [5], (10**10, 2)))
    assert_array_equal(gradient, [[3, 6], [0, 0]])
    with pytest.raises(ValueError, match="the gradient has shape"):
        pullback(mxops.RowSparse(np.ones((1, 2)), [5], (6, 2)))


@pytest.mark.parametrize("x", [3, np.array([3], "int32")], ids=repr)
def test_a_whole_float_takes_the_dtype_of_traced_integers(x):
    value, gradient = mxops.value_and_grad(lambda x: 2.0 * x**2.0 - 1.0)(x)
    assert (value.item(), gradient.item()) == (17, 12)
    assert value.dtype == gradient.dtype == np.asarray(x).dtype
