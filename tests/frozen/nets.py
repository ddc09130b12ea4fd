"""Building a model call by call, and comparing a frozen one with it."""

import math
from typing import NamedTuple

import numpy as np

import mxops


class Value(NamedTuple):
    symbol: mxops.Symbol
    array: np.ndarray

    @property
    def shape(self):
        return self.array.shape


class Net:
    """Each call also runs at once, so that shapes are known and a call that cannot run is refused."""

    def __init__(self, seed=0, dtype="float32"):
        self.rng, self.dtype = np.random.default_rng(seed), dtype
        self.inputs, self.weights = {}, {}

    def _variable(self, values, prefix, array):
        values[name := f"{prefix}{len(values)}"] = array
        return Value(mxops.Variable(name), array)

    def given(self, array):
        return self._variable(self.inputs, "x", array)

    def fixed(self, array):
        return self._variable(self.weights, "w", array)

    def input(self, *shape):
        return self.given(self.rng.standard_normal(shape).astype(self.dtype))

    def weight(self, *shape, scale=1.0):
        return self.fixed(np.asarray(scale * self.rng.standard_normal(shape), self.dtype))

    def all(self, name, *operands, **attrs):
        arrays = mxops.invoke(name, [operand.array for operand in operands], attrs)
        return list(map(Value, mxops.invoke(name, [operand.symbol for operand in operands], attrs), arrays))

    def __call__(self, name, *operands, **attrs):
        return self.all(name, *operands, **attrs)[0]

    def convolve(self, x, filters, kernel=(1, 1), groups=1, bias=True, **attrs):
        is_last = attrs.get("layout", "").endswith("C")
        depth = x.shape[-1 if is_last else 1] // groups
        shape = (filters, *kernel, depth) if is_last else (filters, depth, *kernel)
        weights = [self.weight(*shape, scale=(depth * math.prod(kernel) or 1) ** -0.5), self.weight(filters)]
        attrs |= {"kernel": kernel, "num_filter": filters, "num_group": groups, "no_bias": not bias}
        return self("Convolution", x, *weights[: 1 + bias], **attrs)

    def deconvolve(self, x, filters, kernel, groups=1, bias=True, **attrs):
        is_last = attrs.get("layout", "").endswith("C")
        channels, size = x.shape[-1 if is_last else 1], filters // groups
        shape = (channels, *kernel, size) if is_last else (channels, size, *kernel)
        weights = [self.weight(*shape, scale=(channels // groups or 1) ** -0.5), self.weight(filters)]
        attrs |= {"kernel": kernel, "num_filter": filters, "num_group": groups, "no_bias": not bias}
        return self("Deconvolution", x, *weights[: 1 + bias], **attrs)

    def dense(self, x, units, flatten=True, bias=True):
        depth = math.prod(x.shape[1:]) if flatten else x.shape[-1]
        weights = [self.weight(units, depth, scale=(depth or 1) ** -0.5), self.weight(units)][: 1 + bias]
        return self("FullyConnected", x, *weights, num_hidden=units, flatten=flatten, no_bias=not bias)

    def normalize(self, x, axis=1, **attrs):
        dtype = "float64" if self.dtype == "float64" else "float32"
        vectors = self.rng.uniform([[-1.5], [-1], [-1], [0.5]], 1.5, (4, x.shape[axis])).astype(dtype)
        return self("BatchNorm", x, *map(self.fixed, vectors), axis=axis, **{"fix_gamma": False, **attrs})

    def recur(self, x, mode, size, layers=1, **attrs):
        attrs |= {"mode": mode, "state_size": size, "num_layers": layers}
        params = mxops.get_op("RNN").params.parse(attrs)
        vector = self.weight(params.vector_size(x.shape[2]), scale=(size + x.shape[2]) ** -0.5)
        states = [self.input(layers * params.directions, x.shape[1], width) for width in params.state_sizes]
        if params.use_sequence_length:
            states.append(self.given(self.rng.integers(1, x.shape[0] + 1, x.shape[1], np.int32)))
        return self.all("RNN", x, vector, *states, **attrs)

    def model(self, *outputs):
        """With the inputs that it takes."""
        model = mxops.Model(mxops.Group([output.symbol for output in outputs]), self.weights)
        return model, {name: self.inputs[name] for name in model.input_names}


def assert_agree(found, expected):
    """Finite items within 1e-4 of the largest, and the others alike. Half precision is allowed its roundings."""
    assert [(type(x), x.shape, x.dtype) for x in found] == [(type(x), x.shape, x.dtype) for x in expected]
    for result, wanted in zip(map(np.asarray, found), map(np.asarray, expected), strict=True):
        if wanted.dtype.kind != "f":
            np.testing.assert_array_equal(result, wanted)
            continue
        largest = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
        bound = (1e-2 if wanted.dtype == np.float16 else 1e-4) * largest
        np.testing.assert_allclose(result.astype(float), wanted.astype(float), rtol=0, atol=bound)


def check(net, *outputs):
    model, inputs = net.model(*outputs)
    frozen = model.freeze()
    assert_agree(frozen(inputs), model(inputs))
    return frozen
