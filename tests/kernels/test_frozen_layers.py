"""A frozen model's layers against NumPy in float64, on shapes that reach each path, with the same bits on any team."""

import itertools

import numpy as np
import pytest

import mxops
from frozen.nets import Net
from mxops.kernels.frozen.attention import Attend
from mxops.kernels.frozen.kernel import Stages
from mxops.kernels.frozen.layer import Method


def windows(x, kernel, stride=1, pad=0, dilate=1, padding=0.0):
    """For each tap, the pixels that it reads."""
    x = np.pad(x.astype(float), [(0, 0), (0, 0), (pad, pad), (pad, pad)], constant_values=padding)
    height, width = (extent - (kernel - 1) * dilate for extent in x.shape[2:])
    starts = range(0, kernel * dilate, dilate)
    return [x[..., y : y + height : stride, z : z + width : stride] for y, z in itertools.product(starts, starts)]


def convolved(net, x, filters, kernel=1, groups=1, **how):
    """Like the functions below, it gives a value whose array is NumPy's."""
    attrs = {name: (size, size) for name, size in how.items()}
    y = net.convolve(x._replace(array=x.array.astype(np.float32)), filters, (kernel, kernel), groups, **attrs)
    weight, bias = list(net.weights.values())[-2:]
    taps = np.moveaxis(weight.reshape(groups, filters // groups, -1, kernel**2), -1, 0).astype(float, order="C")
    pixels = (each.reshape(len(each), groups, weight.shape[1], -1) for each in windows(x.array, kernel, **how))
    return y._replace(array=sum(map(np.matmul, taps, pixels)).reshape(y.shape) + bias[:, None, None])


def applied(net, name, formula, *operands, **attrs):
    y = net(name, *(x._replace(array=x.array.astype(np.float32)) for x in operands), **attrs)
    return y._replace(array=formula(*(x.array.astype(float) for x in operands)))


def rectified(net, x):
    return applied(net, "relu", lambda x: np.maximum(x, 0), x)


def added(net, x, other):
    return applied(net, "elemwise_add", np.add, x, other)


def pooled(net, x, kind, kernel, stride, pad):
    fold, padding = (np.max, -np.inf) if kind == "max" else (np.mean, 0)
    attrs = {"pool_type": kind, "kernel": (kernel, kernel), "stride": (stride, stride), "pad": (pad, pad)}
    return applied(net, "Pooling", lambda x: fold(windows(x, kernel, stride, pad, padding=padding), 0), x, **attrs)


def checked_steps(net, y):
    model, inputs = net.model(y)
    frozen, results = model.freeze(), []
    for threads in (1, 2, 5):
        with mxops.num_threads(threads):
            results += frozen(inputs)
    np.testing.assert_allclose(results[0], y.array, rtol=0, atol=2e-5 * np.abs(y.array).max())
    assert len({result.tobytes() for result in results}) == 1
    return [run for _, run, _ in frozen._predictor.schedule_for(inputs)[0].instructions]


def checked_stages(net, y):
    return [stage for run in checked_steps(net, y) if isinstance(run, Stages) for stage in run.planned]


ENDINGS = {
    "bare": lambda net, y: y,
    "early": lambda net, y: rectified(net, added(net, y, net.input(*y.shape))),
    "late": lambda net, y: added(net, rectified(net, y), net.input(*y.shape)),
    "slopes": lambda net, y: applied(net, "LeakyReLU", lambda x: np.where(x > 0, x, -2 * x), y, slope=-2),
    "function": lambda net, y: applied(
        net, "sin", np.sin, applied(net, "_mul_scalar", lambda x: x / 4, y, scalar=0.25)
    ),
}


@pytest.mark.parametrize(
    ("shape", "filters", "how"),
    [
        *[((1, 5, 1, pixels), filters, {}) for pixels, filters in enumerate([1, 3, 8, 15, 17, 33, 49, 64, 70], 1)],
        ((3, 3, 21, 18), 37, {"kernel": 5, "stride": 2, "pad": 2}),
        ((2, 7, 9, 11), 20, {"kernel": 3, "dilate": 2, "pad": 5}),
        ((2, 19, 7, 7), 130, {"stride": 3, "pad": 1}),
        ((2, 24, 9, 9), 24, {"kernel": 2, "groups": 12}),
        ((1, 6, 9, 9), 210, {"kernel": 2, "groups": 3}),
        ((1, 7, 9, 9), 21, {"kernel": 2, "groups": 7}),
        ((2, 3, 9, 9), 3, {"kernel": 3, "groups": 3, "pad": 1}),
        ((2, 83, 23, 19), 83, {"kernel": 5, "groups": 83, "stride": 2, "pad": 2}),
    ],
    ids=str,
)
def test_windows_tap_by_tap(shape, filters, how):
    net = Net()
    (stage,) = checked_stages(net, convolved(net, net.input(*shape), filters, **how))
    assert stage.layers[0].method == (Method.WEIGH if how.get("groups", 1) == filters == shape[1] else Method.MIX)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("channels", "kernel"), [(9001, 1), (190, 7)])
def test_a_depth_in_several_stretches(channels, kernel, ending):
    net = Net()
    y = convolved(net, net.input(1, channels, 3, 3), 30, kernel, pad=kernel // 2)
    (layer,) = checked_stages(net, ENDINGS[ending](net, y))[0].layers
    assert layer.blocking.depth_block < channels * kernel**2


@pytest.mark.parametrize("ending", ENDINGS)
def test_stretches_that_read_only_padding(ending):
    net = Net()
    y = convolved(net, net.input(1, 700, 8, 13), 64, 3, pad=7, dilate=7)
    assert len(checked_stages(net, ENDINGS[ending](net, y))) == 1


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_endings_of_a_depthwise_layer(ending):
    net = Net()
    assert len(checked_stages(net, ENDINGS[ending](net, convolved(net, net.input(2, 70, 5, 7), 70, 3, 70)))) == 1


@pytest.mark.parametrize(
    ("shape", "filters", "groups", "pad", "ending", "first"),
    [
        ((3, 50, 38, 35), 37, 1, 1, "early", Method.TRANSFORM_FILTERS),
        ((2, 96, 42, 41), 70, 2, 0, "function", Method.TRANSFORM_FILTERS),
        ((1, 150, 16, 15), 131, 1, 1, "late", Method.TRANSFORM_IMAGE),  # the depth is cut
        ((3, 67, 14, 17), 250, 1, 2, "slopes", Method.TRANSFORM_IMAGE),  # the squares go in several turns
        ((1, 256, 16, 16), 200, 2, 1, "bare", Method.TRANSFORM_IMAGE),
    ],
    ids=str,
)
def test_winograd(shape, filters, groups, pad, ending, first):
    net = Net()
    y = ENDINGS[ending](net, convolved(net, net.input(*shape), filters, 3, groups, pad=pad))
    assert [stage.layers[0].method for stage in checked_stages(net, y)] == [first, Method.WINOGRAD]


@pytest.mark.parametrize(
    ("shape", "filters", "dilate", "ending"),
    [((2, 64, 46, 39), 48, 2, "early"), ((1, 96, 47, 37), 192, 3, "late"), ((1, 64, 39, 58), 64, 5, "function")],
    ids=str,
)
def test_dilated_winograd(shape, filters, dilate, ending):
    net = Net()
    y = ENDINGS[ending](net, convolved(net, net.input(*shape), filters, 3, pad=dilate, dilate=dilate))
    assert checked_stages(net, y)[-1].layers[0].method == Method.WINOGRAD


@pytest.mark.parametrize("ending", ["bare", "early", "function"])
@pytest.mark.parametrize(
    ("shape", "filters", "groups", "kernel", "stride", "pad", "adj"),
    [
        ((2, 19, 5, 7), 21, 1, 4, 2, 1, 0),
        ((1, 6, 9, 4), 34, 2, 3, 2, 1, 1),
        ((2, 20, 6, 5), 20, 20, 5, 3, 4, 2),  # windows start inside the image
        ((1, 5, 3, 8), 7, 1, 2, 2, 0, 1),  # the last places get the bias alone
        ((1, 64, 30, 31), 64, 1, 6, 2, 2, 0),  # by Winograd's method
    ],
    ids=str,
)
def test_deconvolutions(shape, filters, groups, kernel, stride, pad, adj, ending):
    net = Net()
    x, (samples, _, height, width) = net.input(*shape), shape
    y = net.deconvolve(x, filters, (kernel,) * 2, groups, stride=(stride,) * 2, pad=(pad,) * 2, adj=(adj,) * 2)
    weight, bias = net.weights.values()
    pixels = x.array.reshape(samples, groups, -1, height * width).astype(float)
    whole = np.zeros((samples, filters, height * stride + kernel, width * stride + kernel))
    for down, across in np.ndindex(kernel, kernel):
        taps = weight[..., down, across].reshape(groups, -1, filters // groups).swapaxes(1, 2)
        spread = (taps @ pixels).reshape(samples, filters, height, width)
        whole[..., down::stride, across::stride][..., :height, :width] += spread
    y = y._replace(array=whole[..., pad : pad + y.shape[2], pad : pad + y.shape[3]] + bias[:, None, None])
    stages = checked_stages(net, ENDINGS[ending](net, y))
    assert sum(stage.layers[0].operations > 0 for stage in stages) == stride**2
    np.testing.assert_array_equal(net.model(y)[0].freeze()._predictor.weights()["w0"], weight, strict=True)


def test_a_relu_between_layers_keeps_them_in_one_call():
    net = Net()
    x = convolved(net, net.input(2, 3, 9, 7), 21)
    steps = checked_steps(net, added(net, convolved(net, rectified(net, x), 21), x))
    assert [len(step.planned) for step in steps if isinstance(step, Stages)] == [3]


@pytest.mark.parametrize(
    ("samples", "how"),
    [
        (1, {"kernel": 3, "pad": 1}),
        (3, {"kernel": 5, "pad": 2, "stride": 2}),
        (2, {"kernel": 3, "pad": 9, "dilate": 2}),
        (2, {"kernel": 1, "stride": 3}),
    ],
    ids=str,
)
def test_chains(samples, how):
    net = Net()
    y = rectified(net, convolved(net, net.input(samples, 3, 131 // samples, 61), 37))
    y = convolved(net, convolved(net, y, 37, groups=37, **how), 18)
    assert len(checked_stages(net, added(net, y, net.input(*y.shape)))[0].layers) > 1


def test_a_chain_with_an_addend_and_pooling():
    net = Net()
    y = convolved(net, net.input(2, 3, 131, 125), 33, 3, stride=2)
    y = pooled(net, added(net, y, net.input(*y.shape)), "max", 3, 2, 1)
    assert len(checked_stages(net, y)[0].layers) == 2


@pytest.mark.parametrize("channels", [2, 16, 83])
@pytest.mark.parametrize(
    ("kind", "window", "method"),
    [("max", (3, 2, 1), Method.MAXIMISE), ("avg", (3, 1, 1), Method.WEIGH), ("avg", (17, 1, 0), Method.AVERAGE)],
)
def test_pooling(channels, kind, window, method):
    net = Net()
    y = pooled(net, convolved(net, net.input(3, 2, 17, 17), channels), kind, *window)
    assert checked_stages(net, y)[-1].layers[-1].method == method


@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("sizes", [(1, 1, 1, 1, 1), (3, 7, 5, 3, 17), (4, 101, 131, 33, 70)], ids=str)
def test_attention(sizes, has_lengths):
    net, (matrices, queries, keys, depth, width) = Net(), sizes
    lengths = net.rng.integers(1, keys + 1, (matrices, queries), np.int32)

    def softmax(scores):
        powers = np.exp(scores / 3) * (np.arange(keys) < lengths[..., None] if has_lengths else 1)
        return powers / powers.sum(-1, keepdims=True)

    operands = net.input(matrices, queries, depth), net.input(matrices, keys, depth)
    scores = net("batch_dot", *operands, transpose_b=True)
    weights = net("softmax", scores, *[net.given(lengths)] * has_lengths, use_length=has_lengths, temperature=3)
    weights = weights._replace(array=softmax(operands[0].array.astype(float) @ operands[1].array.swapaxes(1, 2)))
    y = applied(net, "batch_dot", np.matmul, weights, net.input(matrices, keys, width))
    assert isinstance(checked_steps(net, y)[-1], Attend)
