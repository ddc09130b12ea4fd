"""Nesting, the transforms that are built on it, structures, and what the tape keeps."""

import dataclasses
import gc
import weakref
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from autodiff.differences import assert_derivatives
from mxops import grad
from table.calls import DIFFERENTIABLE

X = np.array([0.5, 2.0])


@pytest.mark.parametrize("exp", [np.exp, mxops.exp])
def test_five_orders(exp):
    function = lambda x: exp(2 * x)  # noqa: E731
    for order in range(1, 6):
        function = grad(function)
        assert_allclose(function(0.0), 2**order)


@pytest.mark.parametrize("times", [lambda x, y: x * y, mxops.multiply])
def test_an_inner_variable_is_not_confused_with_an_outer_one(times):
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: times(x, y))(x))(3.0) == 6
    assert grad(lambda x: grad(lambda y: times(x, 2))(x))(3.0) == 0
    assert grad(lambda x: mxops.value_and_grad(lambda y: times(x, x))(1.0)[0])(3.0) == 6
    assert grad(lambda x: mxops.vjp(lambda y: times(y, y), 3.0)[1](x)[0])(1.0) == 6
    assert grad(grad(lambda x: times(times(x, x), mxops.block_grad(x))))(3.0) == 6


def has_real_gradient(sample):
    op = mxops.get_op(sample.op)
    return op.gradient.formula and op.name not in ("Cast", "amp_cast", "_sample_multinomial")


@pytest.mark.parametrize(
    "sample", list({sample.op: sample for sample in filter(has_real_gradient, DIFFERENTIABLE)}.values()), ids=str
)
def test_second_derivatives_of_the_tables_operators(sample):
    op, attrs, inputs = mxops.get_op(sample.op), sample.attrs_for("float64"), sample.draw("float64")
    passes = op.variant_for(op.params_for(attrs, inputs)).passes_gradient
    varied = {position: value for position, value in enumerate(inputs) if passes(position)}

    def number(values):
        operands = list((dict(enumerate(inputs)) | values).values())
        if op.name == "_linalg_potrf":
            # Its gradient is that of a symmetric matrix.
            operands = [(operands[0] + operands[0].swapaxes(-1, -2)) / 2]
        return sum(np.sin(result).sum() for result in mxops.invoke(op.name, operands, attrs))

    if op.gradient.is_loss or op.name == "CTCLoss":
        with pytest.raises(ValueError, match=r"no (second )?derivative"):
            mxops.hvp(number)(varied, varied)
    else:
        assert_derivatives(grad(number), varied, order=1, tolerance=1e-4)


def test_a_pullback_through_a_recording_twin_is_differentiated():
    rng = np.random.default_rng(0)
    weights, state = rng.normal(size=12), np.zeros((1, 1, 1))
    result, pullback = mxops.vjp(
        lambda x: mxops.invoke("RNN", [x, weights, state], {"mode": "gru", "state_size": 1, "num_layers": 1})[0],
        rng.normal(size=(3, 1, 1)),
    )
    assert_derivatives(pullback, result)


def test_the_hessian_of_a_sparse_lookup():
    def loss(table):
        return mxops.sum(mxops.embedding([1, 1], table, sparse_grad=True) ** 2) + table[0, 0] ** 3

    assert_array_equal(mxops.hvp(loss)(np.ones((3, 1)), np.ones((3, 1))), [[6], [4], [0]])
    assert_array_equal(mxops.hessian(loss)(np.ones((3, 1))).reshape(3, 3), np.diag([6, 4, 0]))


def test_jacobians_of_structures():
    found = mxops.jacobian(lambda x, p: {"y": x * p["s"], "empty": x[:0]}, (0, 1))(X, {"s": 3.0})
    assert_array_equal(found["y"][0], 3 * np.eye(2))
    assert_array_equal(found["y"][1]["s"], X)
    assert found["empty"][0].shape == (0, 2)
    assert mxops.jacobian(mxops.jacobian(lambda x: np.outer(x, x)))(X).shape == (2, 2, 2, 2)


def test_blocks_of_a_hessian():
    (xx, xs), (sx, ss) = mxops.hessian(lambda x, s: s * (x @ x), (0, 1))(X, 3.0)
    for found, expected in [(xx, 6 * np.eye(2)), (xs, 2 * X), (sx, 2 * X), (ss, 0)]:
        assert_array_equal(found, expected)


@pytest.mark.parametrize("method", ["BFGS", "Newton-CG", "trust-exact", "trust-krylov", "trust-constr"])
def test_results_go_straight_into_scipy(method):
    optimize = pytest.importorskip("scipy.optimize")

    def rosenbrock(x, steepness):
        return np.sum(steepness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    second = {"BFGS": {}, "trust-exact": {"hess": mxops.hessian(rosenbrock)}}.get(
        method, {"hessp": mxops.hvp(rosenbrock)}
    )
    found = optimize.minimize(mxops.value_and_grad(rosenbrock), np.zeros(3), (100,), method, jac=True, **second)
    assert_allclose(found.x, 1, atol=1e-3)
    assert_allclose(mxops.hessian(rosenbrock)(X, 100), optimize.rosen_hess(X))


def test_has_aux():
    def function(x):
        return x @ x, {"double": 2 * x, "note": "kept"}

    gradient, aux = grad(function, has_aux=True)(X)
    (value, again), _ = mxops.value_and_grad(function, has_aux=True)(X)
    others = [mxops.vjp(function, X, has_aux=True)[2], mxops.hessian(function, has_aux=True)(X)[1]]
    assert (value, gradient.tolist()) == (4.25, [1, 4])
    for each in [aux, again, *others]:
        assert (type(each["double"]), each["double"].tolist(), each["note"]) == (np.ndarray, [1, 4], "kept")
    assert_array_equal(grad(lambda x: grad(function, has_aux=True)(x)[1]["double"].sum())(X), [2, 2])
    with pytest.raises(TypeError, match="must return a pair"):
        grad(np.sum, has_aux=True)(X)
    with pytest.raises((TypeError, ValueError), match="has_aux"):
        grad(function, has_aux="no")


class Pair(NamedTuple):
    first: np.ndarray
    second: float


@dataclasses.dataclass(frozen=True, slots=True)
class Layer:
    pair: Pair
    name: str = "layer"
    activation: object = np.square

    def __post_init__(self):
        assert self.pair.second > 0


def test_dataclasses_and_named_tuples():
    found = grad(lambda layer: -layer.activation(layer.pair.first).sum() * layer.pair.second)(Layer(Pair(X, 3.0)))
    assert (type(found), type(found.pair), found.name) == (Layer, Pair, "layer")
    assert (found.pair.first.tolist(), found.pair.second) == ([-3, -12], -4.25)


def with_rule(function, forward, backward):
    custom = mxops.custom_vjp(function)
    custom.defvjp(forward, backward)
    return custom


def test_a_custom_gradient_of_opaque_code_to_third_order():
    def opaque(x, scale=2.0):
        return {"y": np.exp(np.asarray(x) * scale), "count": 1}

    custom = with_rule(
        opaque,
        lambda x, scale: (result := custom(x, scale), (result["y"], x, scale)),
        lambda saved, g: (g["y"] * saved[0] * saved[2], np.sum(g["y"] * saved[0] * saved[1])),
    )
    assert_derivatives(lambda x: custom(x)["y"] + custom(x, scale=x[0])["y"], X, order=3)


def test_a_custom_gradient_holds_at_every_level():
    rounded = with_rule(np.round, lambda x, *_: (np.round(x), None), lambda _, g: (g, None, None))
    assert grad(grad(lambda x: rounded(x) ** 2))(1.2) == 2


def test_a_custom_rule_may_write_to_what_it_is_given():
    def forward(x):
        x *= 2
        return x, None

    def backward(_, g):
        g *= 2
        return (g,)

    doubled = with_rule(lambda x: 2 * x, forward, backward)
    assert_allclose(grad(lambda x: np.sum(doubled(y := np.exp(x)) + y))(X), 3 * np.exp(X))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: mxops.custom_vjp(np.sin), "call its defvjp"),
        (lambda x: with_rule(np.sin, np.sin, np.sin), "must return a pair"),
        (lambda x: with_rule(np.sin, lambda y: (y, None), lambda _, g: g), "a gradient for each of 1"),
        (lambda x: with_rule(np.sin, lambda y: (y, None), lambda _, g: (g[:1],)), r"shape \(1,\), but \(2,\)"),
        (lambda x: with_rule(np.sin, lambda y: (x * y, None), lambda _, g: (g,)), "not among its arguments"),
    ],
)
def test_a_faulty_custom_rule_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        grad(lambda x: make(x)(x).sum())(X)


@pytest.mark.parametrize("exp", [np.exp, mxops.exp])
def test_the_tape_is_freed_as_it_is_read(exp):
    references, alive = [], []
    probe = with_rule(lambda x: x, lambda x: (x, None), lambda _, g: alive.append(references[0]()) or (g,))

    def function(x):
        grown = exp(probe(x))
        references.append(weakref.ref(grown._value))
        return grown.sum()

    gc.disable()
    try:
        assert_allclose(grad(function)(X), np.exp(X))
    finally:
        gc.enable()
    assert alive == [None]


def test_only_what_a_wanted_gradient_reads_is_kept():
    def function(x):
        shifted = x + 1
        reference, result = weakref.ref(shifted._value), (shifted * X) @ X + shifted @ X + shifted[0]
        del shifted
        assert reference() is None
        return result

    assert_array_equal(grad(function)(X), X * X + X + [1, 0])
