"""Seeded random graphs: eager calls, the executor, `vjp` and finite differences must all agree."""

import numpy as np
import pytest

import mxops

SHAPE = (4, 4)
NAMES = ("a", "b", "c")

# Each maps two values of SHAPE to a third. Together they have views, in-place pairs, broadcasts and unused outputs.
MOVES = [
    lambda x, y: x + y,
    lambda x, y: x - y,
    lambda x, y: mxops.tanh(x * y),
    lambda x, y: x / (2 + y**2),
    lambda x, y: mxops.elemwise_add(x, y),
    lambda x, y: mxops.elemwise_sub(x, y),
    lambda x, y: mxops.elemwise_mul(mxops.sigmoid(x), y),
    lambda x, y: 1 - x,
    lambda x, y: -x,
    lambda x, y: mxops.transpose(x),
    lambda x, y: mxops.reverse(x, 0),
    lambda x, y: mxops.flatten(x),
    lambda x, y: mxops.reshape(mxops.reshape(x, (16,)) * 0.5, SHAPE),
    lambda x, y: mxops.reshape(mxops.reshape(x, (2, 8)) + mxops.reshape(y, (2, 8)), SHAPE),
    lambda x, y: mxops.tanh(mxops.dot(x, y)),
    lambda x, y: x + mxops.mean(y, axis=0),
    lambda x, y: mxops.tile(mxops.slice_axis(x, 0, 1, 3), (2, 1)),
    lambda x, y: mxops.concat(mxops.split(x, 2)[1], mxops.split(y, 2)[0]),
    lambda x, y: mxops.concat(*mxops.split(x, 4)[::-1]),
    lambda x, y: mxops.slice_assign(x, mxops.slice(y, (0, 0), (2, 2)), (1, 1), (3, 3)),
    lambda x, y: mxops.fill_diagonal(x, 1, inplace=False),
    lambda x, y: mxops.softmax(x),
]


def random_function(rng):
    """A function from three values to a list of three, which may repeat each other or an input."""
    size = int(rng.integers(1, 14))
    moves = [(MOVES[rng.integers(len(MOVES))], *rng.integers(1, min(3 + at, 4) + 1, 2)) for at in range(size)]
    picked = [-1, *rng.integers(3 + size, size=2)]

    def function(*inputs):
        values = list(inputs)
        for move, left, right in moves:
            values.append(move(values[-left], values[-right]))
        return [values[position] for position in picked]

    return function


def slope(function, arrays, heads, position, direction, step=1e-6):
    def total(shift):
        moved = [array + shift * direction if at == position else array for at, array in enumerate(arrays)]
        return sum((output * head).sum() for output, head in zip(function(*moved), heads, strict=True))

    return (total(step) - total(-step)) / (2 * step)


@pytest.mark.parametrize("seed", range(200))
def test_every_way_agrees(seed):
    rng = np.random.default_rng(seed)
    function = random_function(rng)
    arrays, heads = [list(rng.normal(size=(3, *SHAPE))) for _ in range(2)]
    for array in (*arrays, *heads):
        array.flags.writeable = False
    expected = function(*arrays)

    traced_outputs, pullback = mxops.vjp(function, *arrays)
    np.testing.assert_array_equal(traced_outputs, expected)
    gradients = pullback(heads)
    for position, gradient in enumerate(gradients):
        direction = rng.normal(size=SHAPE)
        measured = slope(function, arrays, heads, position, direction)
        assert (gradient * direction).sum() == pytest.approx(measured, rel=1e-5, abs=1e-6)

    net = mxops.Group(function(*map(mxops.Variable, NAMES)))
    args = {name: arrays[NAMES.index(name)] for name in net.list_arguments()}
    np.testing.assert_array_equal(net.bind(args).forward(), expected)
    wanted = [name for name in args if rng.random() < 0.7]
    run = net.bind(args, dict.fromkeys(wanted, "write"))
    outputs = run.forward()
    np.testing.assert_array_equal(outputs, expected)
    results = [*outputs, *traced_outputs, *gradients]
    for _ in range(2):
        found = run.backward(heads)
        assert list(found) == wanted
        for name, gradient in found.items():
            np.testing.assert_allclose(gradient, gradients[NAMES.index(name)], rtol=1e-11, atol=1e-12)
        results += found.values()
        for output in outputs:
            output.fill(np.nan)  # the next pass must not read what the caller was given

    for position, result in enumerate(results):
        assert result.flags.c_contiguous
        assert not any(np.shares_memory(result, other) for other in (*results[:position], *arrays, *heads))
