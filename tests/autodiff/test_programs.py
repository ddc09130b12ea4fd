"""Programs as people write them, with plain NumPy, differentiated as they stand."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from autodiff.differences import assert_derivatives
from benchmarks.groups.differentiation import PROGRAMS
from benchmarks.inputs import InputMaker


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_benchmarks_programs(name):
    program = PROGRAMS[name]
    inputs, count = program.draw(program.small, InputMaker("listed", "float64")), program.parameter_count

    def loss(parameters):
        return program.loss(np, *parameters, *inputs[count:])

    assert_array_equal(mxops.value_and_grad(loss)(inputs[:count])[0], loss(inputs[:count]))
    assert_derivatives(loss, inputs[:count])


def orbits(start):
    position, velocity = start.copy(), np.zeros_like(start)
    for _ in range(3):
        force = np.zeros_like(position)
        for i in range(len(position)):
            for j in range(i):
                gap = position[j] - position[i]
                pull = gap / np.linalg.norm(gap) ** 3
                force[i] += pull
                force[j] -= pull
        velocity += 0.01 * force
        position += 0.01 * velocity
    return (position**2).sum()


def heat(start):
    u = np.pad(start, 1)
    for _ in range(4):
        u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    return u.std()


def gram_schmidt(a):
    basis = []
    for column in a.T.copy():
        for earlier in basis:
            column -= (column @ earlier) * earlier
        basis.append(column / np.sqrt(column.dot(column)))
    return np.column_stack(basis)[0].sum()


def newton_root(a):
    target, root = np.sum(a * a), 1.0
    while abs(root * root - target) > 1e-13:
        root -= (root * root - target) / (2 * root)
    return root


def attention(x):
    x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    scores = np.where(np.tri(len(x), dtype=bool), x @ x.T, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return (weights @ x)[:, 0].sum()


def cholesky_likelihood(x):
    factor = np.linalg.cholesky(x @ x.T + np.eye(len(x)))
    whitened = np.linalg.solve(factor, np.arange(len(x)))
    return 0.5 * whitened @ whitened + np.log(np.diag(factor)).sum()


@pytest.mark.parametrize("program", [orbits, heat, gram_schmidt, newton_root, attention, cholesky_likelihood])
def test_programs_with_loops_and_writes(program):
    x = np.random.default_rng(0).normal(size=(4, 3))
    assert_allclose(mxops.value_and_grad(program)(x)[0], program(x), rtol=1e-14)
    assert_derivatives(program, x)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_benchmarks_programs_agree_with_autograd(name):
    autograd, wrapped = pytest.importorskip("autograd"), pytest.importorskip("autograd.numpy")
    program = PROGRAMS[name]
    inputs = program.draw(program.small, InputMaker("listed", "float64"))
    expected = autograd.grad(functools.partial(program.loss, wrapped))(*inputs)
    assert_allclose(mxops.grad(functools.partial(program.loss, np))(*inputs), expected, rtol=1e-9, atol=1e-14)
