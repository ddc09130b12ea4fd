"""Code that writes to arrays means under `grad` what it means to NumPy, through every other name and view."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mxops
from autodiff.differences import assert_derivatives

PROGRAMS = [
    "y = x; y += 1; y *= x",
    "y = x * 2; z = y; y **= 2; y /= x; y -= z[0]",
    "y = np.exp(x); y *= y",
    "y = x.sum(); z = y; y += x[0, 0]",
    "y = x[0, 0]; y *= 3",
    "y = x[0]; y *= x[1]",
    "y = x[0]; z = y[1:]; x *= x",
    "y = x.T; z = x[1:]; y[0] = y[1] ** 2",
    "y = x.reshape(-1); z = y[::2]; z *= z",
    "y = x.T.reshape(-1); y *= 2",
    "y = x.ravel(); z = x.flatten(); y[1] = z[2] ** 2; z[0] = 0",
    "y = x.T * 2; y += x.T.copy(); z = y.ravel(); z *= 2",
    "y = x[[0, 1]]; y *= 2",
    "y = x.copy(); y[0] = 1",
    "import copy; y = copy.copy(x[:, :2]); z = y.T.ravel(); z *= 2; z = y.ravel(); z *= z",
    "import copy; y = copy.deepcopy(np.broadcast_to(x[0], (2, 4))); y[0] *= x[1]",
    "y = np.block(x); y *= 2",
    "y = np.einsum('ii->i', x[:, :3]); y *= y",
    "y = np.diagonal(x); z = np.flip(x); x[1] *= x[2]",
    "y, z = np.split(x, 2, 1); y *= z",
    "y = mxops.reshape(x, (4, 3)); y[0] *= y[1]",
    "x[1:] += x[:-1]",
    "x[1:] = x[:-1]",
    "x[[0, 0, 2]] = x * x",
    "x[[0, 0]] += x[1:]",
    "x[x > 0.5] = x[0, 0]",
    "x[0] = x[None, None, 1] * 2",
    "x[0, :2] = [x[1, 1], 3]",
    "for row in x: row /= row.sum()",
    "y = np.zeros_like(x); y[0] = x[1]; y[0, 1] += x[2, 2]; y += x",
    "y = x * 1; np.add.at(y, [0, 0, 2], x * x)",
    "y = x[0]; np.multiply(x, x, out=x)",
    "y = x[0]; x.sort(); y.fill(x[1, 1])",
    "y = np.ones(4); z = x * y; y[:] = 5; z *= y",
    "y = np.array([0, 1]); z = x[y] ** 2; y[:] = 2",
    "y = [0, 1]; z = np.take(x, y, 1) ** 2; y[0] = 2",
    "y = np.eye(3, 4) > 0; z = np.where(y, x, 0); y[:] = True",
]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("program", PROGRAMS)
def test_programs(program, order):
    if "mxops" in program and order == "F":
        pytest.skip("mxops.reshape gives a view of C order only")

    def function(x):
        names = {"np": np, "mxops": mxops, "x": x}
        exec(program, names)
        return [1.0 * np.stack([names[name]]) for name in "xyz" if name in names]

    x = np.random.default_rng(0).uniform(0.1, 0.9, (3, 4)).copy(order)
    given = x.copy(order)
    for found, expected in zip(mxops.vjp(function, given)[0], function(x.copy(order)), strict=True):
        assert_array_equal(found, expected, strict=True)
    assert_array_equal(given, x)
    if order == "C":
        assert_derivatives(function, x)


def test_a_write_keeps_the_dtype():
    def function(x):
        x += np.full(2, 0.1)
        return x

    assert mxops.vjp(function, np.ones(2, "float32"))[0].dtype == "float32"


def test_a_number_is_not_changed_through_another_name():
    def function(x):
        y = x
        y *= 5
        return x * y

    assert mxops.grad(function)(1.0) == 10


def test_an_out_that_is_given_by_position_is_not_written():
    with pytest.raises(ValueError, match="read-only"):
        mxops.grad(lambda x: np.round(x, 0, x))(np.full(1, 0.25))


def test_a_broadcast_view_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        mxops.grad(lambda x: np.broadcast_to(x, (2, 2)).fill(0))(np.ones(2))


@pytest.mark.parametrize("differentiate", [mxops.grad, lambda f: mxops.grad(lambda x: mxops.grad(f)(x).sum() / 2)])
def test_the_callers_array_is_changed_after_a_view_of_it_was_read(differentiate):
    given = np.ones(2)

    def function(x):
        total = np.sum(x[::-1] ** 3) / 3
        given[:] = 10
        return total

    assert_array_equal(differentiate(function)(given), [1, 1])


def test_an_outer_value_is_changed_before_an_inner_pullback_runs():
    def function(x):
        scale = x * 1
        _, pullback = mxops.vjp(lambda y: y * scale, np.ones(1))
        scale *= 100
        return pullback(np.ones(1))[0]

    assert mxops.grad(function)(np.ones(1)) == 1


def test_gradients_are_new_arrays():
    head = np.ones((2, 2))
    first, second = mxops.vjp(lambda x, y: (x + y).T, np.ones((2, 2)), np.ones((2, 2)))[1](head)
    assert all(gradient.flags.c_contiguous and gradient.flags.writeable for gradient in (first, second))
    assert not any(np.shares_memory(*pair) for pair in [(first, second), (first, head), (second, head)])


def test_a_state_among_the_arguments_is_updated_though_a_gradient_has_read_it():
    def function(params):
        decay = sum(np.sum(value**2) for value in params)
        return decay + mxops.batch_norm(np.array([[1.0], [3.0]]), *params, momentum=0.5, training=True).sum()

    params = [np.ones(1), np.zeros(1), np.zeros(1), np.ones(1)]
    mxops.grad(function)(params)
    assert params[2] == 1
