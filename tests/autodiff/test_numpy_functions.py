"""Each of NumPy's functions on traced values: NumPy's own value, and derivatives that match finite differences."""

import functools
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from autodiff.differences import assert_derivatives
from mxops.autodiff import protocols
from mxops.autodiff.functions import special
from mxops.autodiff.trees import leaves

SHAPES = {
    "s": (),
    "u": (3,),
    "v": (4,),
    "a": (3, 4),
    "b": (3, 4),
    "c": (3, 1),
    "m": (3, 3),
    "t": (2, 3, 4),
    "k": (2, 3, 3),
}
RNG = np.random.default_rng(0)
VALUES = {name: RNG.uniform(0.1, 0.9, shape) for name, shape in SHAPES.items()}
CONSTANTS = {"np": np, "mxops": mxops, "A": RNG.uniform(0.1, 0.9, (3, 4)), "I": 3 * np.eye(3, dtype="float32")}

UNARY = """positive negative absolute fabs square sqrt cbrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan
    arcsin arccos arctan sinh cosh tanh arcsinh arctanh deg2rad radians rad2deg degrees sinc conjugate real modf
    nan_to_num ravel squeeze copy transpose matrix_transpose flip fliplr flipud rot90 tril triu diag diagflat diagonal
    atleast_1d atleast_2d atleast_3d sort diff trace unstack zeros_like ones_like cov trapezoid"""
BINARY = """add subtract multiply divide remainder fmod divmod power float_power maximum minimum fmax fmin hypot arctan2
    logaddexp logaddexp2 copysign heaviside kron outer append broadcast_arrays meshgrid"""
REDUCTIONS = "sum prod mean max min amax amin ptp var std average median nansum nanmean linalg.norm"
# Separated by semicolons and line ends.
OTHERS = """
a + c; c - v; a * s; 2 / a; a / v; a**2; a**-1.5; a**0; 2**a; a**b; A**a; a**A; (-a)**3; a % c; 2 % a; a // c; -a; +a
abs(a - 0.5); A - a; divmod(a, c); np.arccosh(a + 1); np.ldexp(a, 3); np.sinc(a / 100); s * s + s
a[1]; a[-1, 2]; a[::-1, 1:3]; t[..., None, 0]; s[()]; s[None]; a[[0, 0, -1]]; a[:, [1, 1]]; a[[0, 0], [1, 1]]; a[[]]
a[a > 0.5]; a[A[:, 0] > 0.5]; t[[[0], [1]], :, [0, 0, 3]]; a[np.int64(1)]; a[True]; a[1:1]
a[0] * a[0] + a[1] * a.sum(0)
v[np.arange(2000) % 4]; a[np.arange(-3, 3).repeat(99).reshape(2, -1)]; list(a); [*u]; a.tolist(); list(reversed(u))
a.T; t.mT; a.real; t.transpose(1, -1, 0); t.transpose((2, 0, 1)); a.reshape(2, -1); a.reshape((6, 2), order="F")
a.reshape(12); a.T.ravel(); a.ravel("F"); a.flatten(); a.copy(); c.squeeze(1); t.swapaxes(0, 2); a.dot(v); a.conj()
a.sum(1); a.mean(); a.var(0, ddof=1); a.std(axis=1, keepdims=True); a.max(1); a.min(); a.prod(0); a.cumsum(1); s.sum()
a.clip(0.3, 0.7); a.take([1, 1], 1); a.repeat(2, 0); m.diagonal(1); m.trace(); a.astype(float); np.astype(a, float)
np.where(A > 0.5, a, v); np.where(a > 0.5, 0, c); np.where(np.floor(a * 2) * a, a, 1.0)
np.select([a > 0.7, a > 0.4], [a, b])
np.clip(a, c, v); np.clip(a, None, 0.5); np.clip(a, 0.5, None); np.clip(A, s / 2, 0.8); np.maximum(0.5, a)
np.sort(v); np.sort(a, 0); np.sort(a, None); np.take(a, [[0, 11], [0, 3]]); np.take(a, np.array([2, 2]), 0)
np.take(a, [7], 1, mode="wrap"); np.take_along_axis(a, A.argsort(1), 1); np.delete(a, 1, 1); np.resize(u, (2, 4))
np.repeat(u, [2, 0, 1]); np.tile(a, (2, 1, 2)); np.diag(u, 1); np.diagonal(t, -1, 2, 1); np.tril(t, 1); np.triu(v, 1)
np.lib.stride_tricks.sliding_window_view(v, 2); np.full_like(a, s); np.empty_like(a)[:0]; np.rollaxis(t, 2)
np.reshape(a, (4, 3)); np.expand_dims(a, (0, 2)); np.swapaxes(t, 0, 1); np.moveaxis(t, 0, -1); np.flip(t, (0, 2))
np.moveaxis(t, (0, 1), (2, 0)); np.roll(a, 5); np.roll(t, (1, -2), (1, 2)); np.broadcast_to(c, (2, 3, 4))
np.concatenate([a, A, c], -1); np.concatenate([a, u], None); np.concatenate([[s, 1.0], u]); np.concatenate(t)
np.stack([a, A, a], -1); np.stack([s, 2.0]); np.stack([u[:2], [1.0, s]]); np.hstack([u, s, 1]); np.hstack([a, c])
np.vstack([a, v]); np.dstack([a, b]); np.column_stack([u, a]); np.block([[m, c], [u, s]]); np.append(a, c, 1)
np.split(a, 2, 1); np.split(v, [1, 1, 9]); np.array_split(v, 3); np.hsplit(a, 2); np.vsplit(a, 3); np.dsplit(t, [1])
np.pad(a, 1); np.pad(a, ((0, 2), (1, 0)), constant_values=3); np.pad(u, (1, 2)); np.pad(a, 2, "edge")
np.pad(u, 5, "reflect"); np.pad(a, 1, mode="symmetric"); np.pad(a, (1, 2), "wrap")
np.diff(a, 2, 0); np.diff(a, prepend=0, append=c); np.cumsum(a); np.cumsum(t, -2); np.cumprod(a); np.cumprod(t, 1)
np.average(a, 1, v); np.average(a, weights=b); np.average(A, 0, weights=u); np.trapezoid(a, v); np.cov(a, rowvar=False)
np.trapezoid(a[:, :2], dx=c[1:], axis=0); np.trapezoid(A, u, axis=0); np.trapezoid(a, b, axis=0)
np.add.reduce(a); np.multiply.reduce(a, 1); np.maximum.reduce(a); np.minimum.reduce(a, axis=None)
np.logaddexp.reduce(a, axis=1); np.add.accumulate(a); np.multiply.accumulate(a, 1); np.subtract.outer(u, a)
np.divide(a, b, out=np.zeros_like(a), where=A > 0.5); np.sum(a, 0, out=np.zeros_like(v)); np.add(a, b, dtype=float)
u @ u; a @ v; u @ a; m @ a; t @ v; u @ t; k @ t; m @ t; t @ a.T; A.T @ u; k[:1] @ t; np.matmul(k, m); [1.0, 2, 3] @ a
np.dot(u, u); np.dot(a, v); np.dot(u, a); np.dot(m, a); np.dot(t, v); np.dot(t, a.T); np.dot(m, t); np.dot(s, a)
np.dot(u, t); np.vdot(a, b); np.vecdot(a, v); np.inner(a, b); np.inner(a, t); np.cross(m, u); np.trace(t, 1, 1, 2)
np.tensordot(t, a); np.tensordot(u, a, 0); np.tensordot(t, k, ([1, 0], [2, 0])); np.tensordot(a, m, (0, -1))
np.convolve(v, u); np.convolve(u, v, "same"); np.convolve(v, v, "same"); np.convolve(u[:2], v, "valid")
np.polyval(u, a)
np.einsum("ij,jk", m, a); np.einsum("ii", m); np.einsum("bii->ib", k); np.einsum("ij->", a); np.einsum("ji", a)
np.einsum("...ij,...jk->...ik", k, t); np.einsum("i,ij,j", u, a, v); np.einsum("ij,ij->j", a, c)
np.einsum("i,j->i", u, v)
np.einsum("...j,...j", t, a); np.einsum(m, [0, 1], a, [1, 2], [2, 0]); np.einsum(",i", s, u); np.einsum("ij,ij", c, A)
np.einsum("ij,kj,kl->il", a, b, m, optimize=True)
np.linalg.norm(v, 1); np.linalg.norm(a, 3, 1); np.linalg.norm(v, np.inf); np.linalg.norm(v, -np.inf)
np.linalg.norm(a, 2)
np.linalg.norm(a, "fro"); np.linalg.norm(a, 1); np.linalg.norm(t, np.inf, (2, 0), True); np.linalg.norm(a, "nuc")
np.linalg.solve(m + I, u); np.linalg.solve(m + I, a); np.linalg.solve(k + I, t); np.linalg.solve(m + I, t)
np.linalg.inv(k + I); np.linalg.det(m); np.linalg.det(k); np.linalg.slogdet(k - I); np.linalg.slogdet(m).logabsdet
np.linalg.cholesky(m + I); np.linalg.cholesky(k + I); np.linalg.eigh(k); np.linalg.eigh(m, "U"); np.linalg.eigvalsh(m)
np.linalg.svd(t, compute_uv=False); np.linalg.matrix_power(m, 5); np.linalg.matrix_power(m + I, -2)
np.linalg.multi_dot([u, m, a]); np.bincount([0, 2, 2], u, 4); a[np.arange(-3, 3).repeat(99), :]
(np.copyto(y := a * 2, v), y)[1]; a**True
(np.fill_diagonal(y := m * 2, v[:2]), y)[1]; a[:0].sum(0); a[:0].sum(1); a[:0] * v; a[:0].T @ a[:0]; a[:0].prod(0)
mxops.sum(mxops.tanh(a.T) * a.sum()); mxops.softmax(a @ v) * u; mxops.power(-a, np.full((3, 4), 3, a.dtype))
"""
EXPRESSIONS = [
    *(f"np.{name}(a)" for name in UNARY.split()),
    *(f"np.{name}(c, v)" for name in BINARY.split()),
    *(
        f"np.{name}(t{rest})"
        for name in REDUCTIONS.split()
        for rest in ("", ", axis=-2", ", axis=(2, 0), keepdims=True")
    ),
    *re.split(r"; |\n", OTHERS.strip()),
]
SPECIAL = [f"special.{name}({'c, v' if name in ('betaln', 'xlogy', 'xlog1py') else 'a'})" for name in special.FUNCTIONS]


def as_function(expression):
    """The function of a dict that `expression` spells, and such a dict."""
    names = dict(CONSTANTS)
    if "special." in expression:
        names["special"] = pytest.importorskip("scipy.special")
    for name in re.findall(r"np\.(\w+)", expression):
        if not hasattr(np, name):
            pytest.skip(f"this NumPy has no {name}")
    if ".mT" in expression and not hasattr(np.ndarray, "mT"):
        pytest.skip("this NumPy has no mT")
    code = compile(expression, expression, "eval")
    return lambda values: eval(code, names | values), {name: VALUES[name] for name in SHAPES if name in code.co_names}


@pytest.mark.parametrize("expression", EXPRESSIONS + SPECIAL)
def test_values_and_three_orders_of_derivatives(expression):
    function, values = as_function(expression)
    for dtype in ("float64", "float32"):
        cast = {name: value.astype(dtype) for name, value in values.items()}
        result, pullback = mxops.vjp(function, cast)
        for found, expected in zip(leaves(result), leaves(function(cast)), strict=True):
            assert found.shape == np.shape(expected)
            assert found.dtype == getattr(expected, "dtype", dtype)
            assert_allclose(found, expected, rtol=20 * np.finfo(dtype).eps)
        assert {gradient.dtype.name for gradient in pullback(result)[0].values()} == {dtype}
    assert_derivatives(function, values, order=3)


def test_every_function_in_the_table_is_tried():
    tried = set(re.findall(r"np\.([\w.]+)\(", " ".join(EXPRESSIONS)))
    assert set(protocols.METHODS).union(*protocols.FAMILIES.values()) - tried == {"add.at"}


LARGE = [
    "a + b; a - v; c * a; a / b; 3 / a; a / 3; 1 - a; a * s; a.T * 2; a**2; a * a + a; np.maximum(a, b.round())",
    "a.max(1); a @ v; u @ a; a.mean(0); np.tanh(a.T); np.logaddexp(a, v); np.sum(a * b); -a * b; np.exp(a) * 2 + 1",
    "np.tanh(a) + np.sqrt(a) + np.log1p(a); a.var(0); np.einsum('ij,kj->ik', a, b).sum(0); a[:, 0] * a.T + a.T",
    "np.sin(a) * np.cos(b); np.cos(1e3 + a.T); np.logaddexp(0, -a); np.logaddexp2(a, b)",
]


@pytest.mark.parametrize("expression", "; ".join(LARGE).split("; "))
def test_arrays_that_are_large_enough_for_kernels(expression):
    function, values = as_function(expression)
    rng = np.random.default_rng(1)
    values = {name: rng.uniform(0.1, 0.9, [n if n == 1 else 60 * n for n in SHAPES[name]]) for name in values}
    assert_array_equal(mxops.vjp(function, values)[0], function(values), strict=True)
    assert_derivatives(function, values, order=1, tolerance=1e-5)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_large_arithmetic_has_numpys_bits_in_narrow_floats(dtype):
    def function(x):
        return (0.1 - x) * x[::-1] / 0.3 + 0.7 / (x + 1e-3)

    x = np.random.default_rng(0).uniform(0.1, 2, 40_000).astype(dtype)
    assert_array_equal(mxops.vjp(function, x)[0], function(x), strict=True)


nan, inf = np.nan, np.inf


@pytest.mark.parametrize(
    ("expression", "x", "expected"),
    [
        ("np.prod(x)", [4, 0], [0, 4]),
        ("np.prod(x)", [0, 3, 0], [0, 0, 0]),
        ("np.prod(x)", [inf, 2], [2, inf]),
        ("np.prod(x)", [1e-200, 1e-200], [1e-200, 1e-200]),
        ("np.cumprod(x)", [2, 0, 3], [1, 8, 0]),
        ("x ** np.array([0.0, 3])", [0, -2], [0, 12]),
        ("x**0 + x**1 + x**2", [0], [1]),
        ("np.array([0.0, 2]) ** x", [2, 1], [0, 2 * np.log(2)]),
        ("np.hypot(*x)", [3e300, 4e300], [0.6, 0.8]),
        ("np.hypot(*x) + np.linalg.norm(x) + np.linalg.norm(x, 3) + x.std() + abs(x).sum()", [0, 0], [0, 0]),
        ("np.maximum(*x) + np.minimum(*x)", [2, 2], [2, 0]),
        ("np.maximum(0, x)", [0], [1]),
        ("np.maximum(*x)", [1, nan], [0, 1]),
        ("np.maximum(*x)", [nan, 1], [1, 0]),
        ("np.fmax(*x)", [nan, 1], [0, 1]),
        ("np.maximum(*x) * np.inf", [2, 1], [inf, 0]),
        ("np.where(x > 1, x, 1) * np.array([1, np.inf])", [2, 0], [1, 0]),
        ("np.sqrt(np.maximum(x.repeat(2000), 0))", [-1, 4], [0, 500]),
        ("x.max()", [2, 2, 1], [0.5, 0.5, 0]),
        ("x.min()", [2, nan, 1], [0, 1, 0]),
        ("np.clip(x, 0, 1)", [-1, 0, 1, 2], [0, 1, 1, 0]),
        ("np.logaddexp(*x)", [-inf, -inf], [0.5, 0.5]),
        ("np.logaddexp(*x)", [-inf, 0], [0, 1]),
        ("np.logaddexp(*x)", [1e300, 1e300], [0.5, 0.5]),
        ("np.logaddexp(*x)", [-1000, 1000], [0, 1]),
        ("np.nansum(x) + np.nanmean(x) + np.nan_to_num(x).sum()", [nan, 1, 2], [0, 2.5, 2.5]),
        ("np.divide(1, x, out=np.zeros_like(x), where=x != 0)", [0, 2], [0, -0.25]),
        ("np.linalg.det(x)", [[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
        ("np.linalg.eigh(x)[0]", [[1, 0], [0, 1]], [[1, 0], [0, 1]]),
        ("x * x.astype(int) + np.round(x) + np.sign(x) + x[x.argmax()]", [2.5], [3]),
        ("special.xlogy(np.array([0.0, 1]), x)", [0, 2], [0, 0.5]),
        ("special.log_ndtr(x)", [-1e9, -1e4, 0, 50], [1e9, 1e4 + 1e-4 - 2e-12, np.sqrt(2 / np.pi), 0]),
        ("np.logaddexp(x + np.zeros((2**14, 1)), -np.inf) / 2**14", [-inf, 0], [0.5, 1]),
        ("np.logaddexp(0, x + np.zeros((2**14, 1))) / 2**14", [-inf, -700, 0, 1000], [0, np.exp(-700), 0.5, 1]),
        ("np.sin(x + np.zeros((2**14, 1))) / 2**14", [1e22, np.pi / 2], np.cos([1e22, np.pi / 2])),
    ],
)
def test_corners(expression, x, expected):
    function, _ = as_function(expression)
    assert_allclose(mxops.grad(lambda x: np.sum(function({"x": x})))(np.array(x, float)), expected, rtol=1e-14)


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (np.prod, [0, 0, 3], [[0, 3, 0], [3, 0, 0], [0, 0, 0]]),
        (lambda x: np.logaddexp(*x), [0, 0], [[0.25, -0.25], [-0.25, 0.25]]),
        (lambda x: np.sum(x ** np.arange(4.0)), [0, 0, 0, 0], np.diag([0, 0, 2, 0])),
        (lambda x: np.linalg.det(x.reshape(2, 2)), [0, 0, 0, 0], np.fliplr(np.diag([1, -1, -1, 1]))),
    ],
)
def test_second_derivatives_at_zero(function, x, expected):
    assert_allclose(mxops.hessian(function)(np.array(x, float)), expected)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_long_broadcast_does_not_drift(dtype):
    gradient = mxops.grad(lambda bias: np.mean(np.zeros((2**17, 2), dtype) + bias))(np.zeros(2, dtype))
    assert_array_equal(gradient, np.full(2, 0.5, dtype), strict=True)


def test_dtypes_are_promoted_as_in_numpy_but_for_scalars_and_lists():
    single = np.ones(2, "float32")
    promoted = functools.partial(mxops.vjp, lambda x: [x * np.ones(2), x * np.arange(2), np.hypot(x, [1.0, 2.0])])
    result, pullback = promoted(single)
    assert [part.dtype for part in (*result, *pullback(result))] == ["float64"] * 3 + ["float32"]
    kept, _ = mxops.vjp(lambda x: [x * np.float64(2), np.float64(2) ** x, [1.0, 2.0] / x, x - np.int64(1)], single)
    assert [part.dtype for part in kept] == ["float32"] * 4


@pytest.mark.parametrize(
    "expression",
    ["s * a", "a - s", "(1 - s**2) / F", "F * -s", "np.where(F > 0, s, F)", "np.clip(a, s, 1)", "np.abs(s) * a"],
)
def test_a_python_float_takes_the_dtype_beside_it(expression):
    function, _ = as_function(expression)
    values = {"s": 0.3, "a": VALUES["a"].astype("float32")}
    with_constant = lambda values: function(values | {"F": np.ones(4, "float32")})  # noqa: E731
    result, pullback = mxops.vjp(with_constant, values)
    assert_array_equal(result, with_constant(values), strict=True)
    assert pullback(result)[0]["s"].dtype == "float64"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("np.array([x[0], x[1]])", "np.stack"),
        ("np.asarray(x)", "np.stack"),
        ("np.sum([x, x])", "np.stack"),
        ("np.zeros(2)[0] = x[0]", "np.where"),
        ("np.zeros(2)[:] = x", "np.where"),
        ("np.zeros(2)[[0, 1]] = x", "np.where"),
        ("np.zeros(2).fill(x[0])", "np.where"),
        ("total = np.zeros(2); total += x", r"a = a \+ x"),
        ("np.add.at(np.zeros(2), [0, 0], x)", "np.zeros_like"),
        ("np.sum(x, out=np.zeros(()))", "plain array"),
        ("np.full_like(np.zeros(2), x[0])", "np.where"),
        ("np.float32(x[0])", "gradient would be lost"),
        ("np.fft.fft(x)", "numpy.fft.fft has no gradient rule.*custom_vjp"),
        ("np.nextafter(x, 1)", "nextafter has no gradient rule"),
        ("np.subtract.reduce(x)", "subtract.reduce has no gradient rule"),
        ("np.sum(x, initial=1)", "sum cannot be differentiated.*initial"),
        ("np.exp(x, where=x > 0)", "where but no out"),
        ("x * 1j", "complex"),
        ("x * np.ma.array([1, 2], mask=[0, 1])", "masked"),
        ("np.ma.array([1, 2], mask=[0, 1]) * x", "gradient would be lost"),
        ("x * np.ones((2, 2)).view(np.matrix)", "np.matrix"),
        ("mxops.cast(x, 'int32') * 0.5", "whole numbers"),
        ("np.sin(mxops.cast(x, 'int32'))", "whole numbers"),
        ("y = mxops.cast(x, 'int32'); y[0] = x[0]", "cannot become int32"),
        ("np.pad(x, 1, constant_values=x[0])", "gradient would be lost"),
        ("np.linalg.svd(np.diag(x))", "compute_uv"),
        ("import pickle; pickle.dumps(x)", "gradient would be lost"),
    ],
)
def test_what_would_lose_a_gradient_is_refused(statement, message):
    with pytest.raises(TypeError, match=message):
        mxops.grad(lambda x: exec(statement, CONSTANTS | {"x": x}))(np.ones(2))
