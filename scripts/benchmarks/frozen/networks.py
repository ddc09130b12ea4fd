"""Models of the common kinds with seeded weights, so that the benchmark needs no files."""

import math
from collections.abc import Callable

import numpy as np

import mxops
from mxops import Symbol

Sampled = tuple[mxops.Model, dict[str, np.ndarray]]


class _Layers:
    """Makes the weights of each layer as it goes, at sizes that keep the activations near 1."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.weights: dict[str, np.ndarray] = {}

    def drawn(self, shape: tuple[int, ...], low: float, high: float) -> np.ndarray:
        return self.rng.uniform(low, high, shape).astype(np.float32)

    def weight(self, shape: tuple[int, ...], low: float = -0.1, high: float = 0.1) -> Symbol:
        name = f"weight{len(self.weights)}"
        self.weights[name] = self.drawn(shape, low, high)
        return mxops.Variable(name)

    def filters(self, *shape: int) -> Symbol:
        bound = math.sqrt(3 / math.prod(shape[1:]))
        return self.weight(shape, -bound, bound)

    def call(self, op: str, *inputs: Symbol, **attrs: object) -> Symbol:
        return mxops.invoke(op, inputs, attrs)[0]

    def convolution(self, x: Symbol, channels: int, filters: int, side: int, **attrs: object) -> Symbol:
        weights = [self.filters(filters, channels // attrs.get("num_group", 1), side, side)]
        weights += [] if attrs.get("no_bias") else [self.weight((filters,))]
        return self.call("Convolution", x, *weights, kernel=(side, side), num_filter=filters, **attrs)

    def unit(self, x: Symbol, channels: int, filters: int, side: int, stride: int = 1, groups: int = 1) -> Symbol:
        """A convolution with its batch normalisation."""
        window = {"stride": (stride, stride), "pad": (side // 2, side // 2)}
        x = self.convolution(x, channels, filters, side, num_group=groups, no_bias=True, **window)
        statistics = [self.weight((filters,), *bounds) for bounds in [(0.8, 1.2), (-0.1, 0.1)] * 2]
        gamma, beta, variance, mean = statistics
        return self.call("BatchNorm", x, gamma, beta, mean, variance, fix_gamma=False, eps=1e-5)

    def dense(self, x: Symbol, features: int, units: int, flatten: bool = False) -> Symbol:
        weights = self.filters(units, features), self.weight((units,))
        return self.call("FullyConnected", x, *weights, num_hidden=units, flatten=flatten)

    def layer_norm(self, x: Symbol, features: int) -> Symbol:
        return self.call("LayerNorm", x, self.weight((features,), 0.8, 1.2), self.weight((features,)))

    def embedded(self, words: int, features: int) -> Symbol:
        """With time first."""
        table, ids = self.weight((words, features), -1, 1), mxops.transpose(mxops.Variable("data"))
        return self.call("Embedding", ids, table, input_dim=words, output_dim=features)

    def classifier(self, x: Symbol, channels: int) -> Sampled:
        pooled = self.call("Pooling", x, global_pool=True, pool_type="avg")
        return self.sampled(self.dense(pooled, channels, 1000, flatten=True), self.drawn((1, 3, 224, 224), -1, 1))

    def sampled(self, outputs: Symbol, data: np.ndarray, **others: np.ndarray) -> Sampled:
        return mxops.Model(outputs, self.weights), {"data": data, **others}


def resnet() -> Sampled:
    """ResNet-18."""
    net, channels = _Layers(), 64
    x = mxops.relu(net.unit(mxops.Variable("data"), 3, channels, 7, 2))
    x = net.call("Pooling", x, kernel=(3, 3), stride=(2, 2), pad=(1, 1))
    for filters in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = filters // channels
        residual = net.unit(mxops.relu(net.unit(x, channels, filters, 3, stride)), filters, filters, 3)
        shortcut = net.unit(x, channels, filters, 1, stride) if stride > 1 else x
        x, channels = mxops.relu(net.call("elemwise_add", residual, shortcut)), filters
    return net.classifier(x, channels)


def mobilenet() -> Sampled:
    """The first MobileNet."""
    net, channels = _Layers(), 32
    x = mxops.relu(net.unit(mxops.Variable("data"), 3, channels, 3, 2))
    for filters in 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024:
        x = mxops.relu(net.unit(x, channels, channels, 3, 2 if filters > channels > 32 else 1, groups=channels))
        x, channels = mxops.relu(net.unit(x, channels, filters, 1)), filters
    return net.classifier(x, channels)


def encoder() -> Sampled:
    """A BERT of four layers, on 128 words."""
    net, words, length, width, heads = _Layers(), 8000, 128, 256, 4
    x = net.layer_norm(net.embedded(words, width) + net.weight((length, 1, width)), width)
    for _ in range(4):
        parts = net.dense(x, width, 3 * width)
        attention = mxops.softmax(net.call("_contrib_interleaved_matmul_selfatt_qk", parts, heads=heads))
        mixed = net.call("_contrib_interleaved_matmul_selfatt_valatt", parts, attention, heads=heads)
        x = net.layer_norm(x + net.dense(mixed, width, width), width)
        hidden = net.call("LeakyReLU", net.dense(x, width, 4 * width), act_type="gelu")
        x = net.layer_norm(x + net.dense(hidden, 4 * width, width), width)
    return net.sampled(mxops.transpose(x, (1, 0, 2)), np.floor(net.drawn((1, length), 0, words)))


def lstm() -> Sampled:
    """A tagger of two layers, on 64 words."""
    net, words, units, layers = _Layers(), 8000, 256, 2
    x = net.embedded(words, units)
    first = mxops.tile(mxops.zeros_like(mxops.slice_axis(x, 0, 0, 1)), (layers, 1, 1))
    vector = net.weight((layers * 4 * units * (2 * units + 2),))
    x = net.call("RNN", x, vector, first, first, mode="lstm", state_size=units, num_layers=layers)
    return net.sampled(net.dense(x, units, 32), np.floor(net.drawn((1, 64), 0, words)))


def face_detector() -> Sampled:
    """The first stage of a cascade, which scores every place of a 240 by 320 image."""
    net, x, channels = _Layers(), mxops.Variable("data"), 3
    for filters in 10, 16, 32:
        slopes = net.weight((filters,), 0, 0.5)
        x = net.call("LeakyReLU", net.convolution(x, channels, filters, 3), slopes, act_type="prelu")
        if channels == 3:
            x = net.call("Pooling", x, kernel=(2, 2), stride=(2, 2), pooling_convention="full")
        channels = filters
    scores = net.call("SoftmaxActivation", net.convolution(x, channels, 2, 1), mode="channel")
    return net.sampled(mxops.Group([scores, net.convolution(x, channels, 4, 1)]), net.drawn((1, 3, 240, 320), -1, 1))


NETWORKS: dict[str, Callable[[], Sampled]] = {
    f"own_{build.__name__}": build for build in (resnet, mobilenet, encoder, lstm, face_detector)
}
