"""Requests for the neural-network layers, in inference mode."""

import dataclasses
import math

import numpy as np

from .draw import INF, Draw, Request


def fully_connected(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    x, hidden = draw.reals(draw.shape(rank, 16), dtype), draw.between(1, 4)
    flatten, no_bias = draw.chance(0.55), draw.chance(0.35)
    weight = draw.reals((hidden, math.prod(x.shape[1:]) if flatten else x.shape[-1]), dtype)
    inputs = [x, weight] if no_bias else [x, weight, draw.reals((hidden,), dtype)]
    defaults = {"no_bias": False, "flatten": True}
    return draw.request(op, inputs, defaults, num_hidden=hidden, no_bias=no_bias, flatten=flatten)


def dropout(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    mode = draw.pick(["training"] * 4 + ["always"])
    attrs = {
        "p": 0 if mode == "always" else draw.pick([0, 0.1, 0.5, 0.5, 0.9, 1]),  # never a random result
        "mode": mode,
        "axes": tuple(draw.rng.sample(range(rank), draw.pick([0, 0, 1, rank]))),
        "cudnn_off": draw.pick([False, False, True, None]),
    }
    defaults = {"p": 0.5, "mode": "training", "axes": (), "cudnn_off": False}
    return draw.request(op, [draw.data(draw.shape(rank, 16), dtype)], defaults, **attrs)


def layer_norm(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    shape, axis = draw.shape(rank, 8 if dtype == "float16" else 24), draw.pick([-1, draw.axis(rank)])
    x = draw.reals(shape, dtype, -1, 1)
    # A small deviation would magnify MXNet's rounding past the tolerance.
    np.moveaxis(x, axis, 0)[0] += 3
    gamma, beta = (draw.reals((shape[axis],), dtype) for _ in "gb")
    # MXNet keeps eps in float32, which float64 data would notice.
    eps = draw.pick([2**-10, 0.125] + [1e-5, 1e-5, 1e-3] * (dtype != "float64" and shape[axis] > 1))
    defaults = {"axis": -1, "eps": 1e-5, "output_mean_var": False}
    request = draw.request(op, [x, gamma, beta], defaults, axis=axis, eps=eps, output_mean_var=draw.chance(0.3))
    return dataclasses.replace(request, graded_outputs=1)


def softmax(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    shape, axis = draw.shape(rank, 16), draw.pick([-1, draw.axis(rank)])
    inputs, gradient = [draw.reals(shape, dtype)], True
    if draw.chance(0.2):  # far past where exp overflows
        inputs[0] += np.array(draw.pick([1000, -1000]), dtype)
    elif draw.chance(0.2):
        np.moveaxis(inputs[0], axis, 0)[1::2], gradient = -INF, False
    use_length = op == "softmax" and draw.chance(0.3)
    if use_length:
        rows = tuple(np.delete(shape, axis).tolist()) or (1,)
        inputs.append(draw.integers(rows, draw.pick(["int32", "int64"]), 0, shape[axis]))
    # MXNet computes in the narrower of the two dtypes, which spoils a wider result or gradient.
    narrower = {"float64": "float32"}.get(dtype, "float16")
    result = draw.pick([None, None, None, dtype, narrower])
    attrs = {
        "axis": axis,
        "temperature": draw.pick([None, None, 1.0, 0.5, 2.5]),
        "dtype": result,
        "use_length": use_length,
    }
    defaults = {"axis": -1, "temperature": None, "dtype": None, "use_length": False}
    return draw.request(op, inputs, defaults, gradient and result in (None, dtype), **attrs)
