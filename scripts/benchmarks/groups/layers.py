"""Layers on the shapes of real models, beside PyTorch. A backward row computes the gradient of every input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.backward import autograd, executor_backward
from benchmarks.inputs import InputMaker, Shape, Shapes
from benchmarks.workload import ACCUMULATED, Function, Workload, spelled


@dataclass(frozen=True)
class Layer:
    name: str
    # The batch, then the extents of an image or a sequence. A scale changes these, and never the channels.
    size: Shape
    # From the size to the shapes of the result and of each input.
    shapes: Callable[..., Sequence[Shape]]
    ours: Function
    torch: Function
    # How many of the last inputs are states, which are positive and have no gradient.
    states: int = 0

    def arrays(self, make: InputMaker, backward: bool) -> list[np.ndarray]:
        shapes = self.shapes(*make.shape(at_every_scale(*self.size)))[0 if backward else 1 :]
        first_state = len(shapes) - self.states
        return [make.floats(shape, -1 if at < first_state else 0.5, 1) for at, shape in enumerate(shapes)]


def at_every_scale(batch: int, *extents: int) -> Shapes:
    quarters = [-(-extent // 4) for extent in extents]
    return Shapes(
        listed=(batch, *extents),
        cache=(min(batch, 2), *quarters),
        large=(10 * batch, *extents),
        odd=((batch - batch // 4) | 1, *((extent + 2) | 1 for extent in extents)),
        short=(batch * 4 ** len(extents), *quarters),
    )


def forward(layer: Layer) -> Workload:
    spellings = spelled(mxops=layer.ours, torch=layer.torch)
    return Workload(layer.name, partial(layer.arrays, backward=False), spellings, ACCUMULATED, bytes_read=None)


def backward(layer: Layer) -> Workload:
    spellings = spelled(mxops=executor_backward(layer.ours), torch=autograd(layer.torch, layer.states))
    inputs = partial(layer.arrays, backward=True)
    return Workload(f"{layer.name}, backward", inputs, spellings, ACCUMULATED, bytes_read=None)


def places(extents: Sequence[int], span: int, stride: int, pad: int) -> list[int]:
    return [(extent + 2 * pad - span) // stride + 1 for extent in extents]


def convolution(
    name: str, size: Shape, channels: int, filters: int, kernel: int, stride: int = 1, dilate: int = 1, groups: int = 1
) -> Layer:
    """Padded so that only a stride shrinks the image."""
    rank, pad = len(size) - 1, dilate * (kernel // 2)
    attrs = {"kernel": (kernel,) * rank, "stride": (stride,) * rank, "pad": (pad,) * rank, "dilate": (dilate,) * rank}
    attrs |= {"num_filter": filters, "num_group": groups}

    def shapes(batch: int, *extents: int) -> list[Shape]:
        result = (batch, filters, *places(extents, 2 * pad + 1, stride, pad))
        return [result, (batch, channels, *extents), (filters, channels // groups, *[kernel] * rank), (filters,)]

    def in_torch(torch: ModuleType, *inputs: Any) -> Any:
        return getattr(torch, f"conv{rank}d")(*inputs, stride, pad, dilate, groups)

    return Layer(f"convolution {name}", size, shapes, lambda mx, *inputs: mx.convolution(*inputs, **attrs), in_torch)


def channels_last_in_torch(torch: ModuleType, x: Any, weight: Any, bias: Any) -> Any:
    """The permutations are views, which give PyTorch its own channels-last format."""
    return torch.conv2d(x.permute(0, 3, 1, 2), weight.permute(0, 3, 1, 2), bias, padding=1).permute(0, 2, 3, 1)


def pooling(name: str, size: Shape, channels: int, kind: str, kernel: int, pad: int) -> Layer:
    return Layer(
        name,
        size,
        lambda batch, *extents: [(batch, channels, *places(extents, kernel, 2, pad)), (batch, channels, *extents)],
        lambda mx, x: mx.pooling(x, kernel=(kernel, kernel), pool_type=kind, stride=(2, 2), pad=(pad, pad)),
        lambda torch, x: getattr(torch.nn.functional, f"{kind}_pool2d")(x, kernel, 2, pad),
    )


def batch_norm(name: str, size: Shape, channels: int, training: bool) -> Layer:
    return Layer(
        f"BatchNorm {name}",
        size,
        lambda batch, *extents: [(batch, channels, *extents)] * 2 + [(channels,)] * 4,
        lambda mx, *inputs: mx.batch_norm(*inputs, eps=1e-5, fix_gamma=False, training=training),
        lambda torch, x, gamma, beta, *states: torch.nn.functional.batch_norm(x, *states, gamma, beta, training),
        states=2,
    )


def fully_connected(name: str, rows: int, features: int, hidden: int) -> Layer:
    return Layer(
        f"FullyConnected {name}",
        (rows,),
        lambda rows: [(rows, hidden), (rows, features), (hidden, features), (hidden,)],
        lambda mx, *inputs: mx.fully_connected(*inputs, num_hidden=hidden),
        lambda torch, *inputs: torch.nn.functional.linear(*inputs),
    )


PREDICTING = [
    convolution("3x3 56x56, one image", (1, 56, 56), 64, 64, 3),
    convolution("3x3 7x7, one image", (1, 7, 7), 512, 512, 3),
    convolution("1x1 14x14, one image", (1, 14, 14), 1024, 256, 1),
    convolution("first 3x3, one image", (1, 224, 224), 3, 32, 3, stride=2),
    convolution("depthwise, one image", (1, 14, 14), 512, 512, 3, groups=512),
    batch_norm("predicting", (16, 56, 56), 64, training=False),
    fully_connected("one row", 1, 2048, 1000),
    Layer(
        "batch_dot of attention's scores",
        (192, 128),
        lambda heads, length: [(heads, length, length), (heads, length, 64), (heads, length, 64)],
        lambda mx, queries, keys: mx.batch_dot(queries, keys, transpose_b=True),
        lambda torch, queries, keys: torch.bmm(queries, keys.mT),
    ),
]

TRAINING = [
    convolution("3x3 56x56", (16, 56, 56), 64, 64, 3),
    convolution("3x3 28x28", (16, 28, 28), 128, 128, 3),
    convolution("3x3 14x14", (16, 14, 14), 256, 256, 3),
    convolution("3x3 7x7", (16, 7, 7), 512, 512, 3),
    convolution("3x3 strided", (16, 56, 56), 64, 128, 3, stride=2),
    convolution("1x1 56x56", (16, 56, 56), 256, 64, 1),
    convolution("1x1 7x7", (16, 7, 7), 512, 2048, 1),
    convolution("first 7x7", (16, 224, 224), 3, 64, 7, stride=2),
    convolution("depthwise", (16, 28, 28), 192, 192, 3, groups=192),
    convolution("depthwise strided", (16, 56, 56), 144, 144, 3, stride=2, groups=144),
    convolution("grouped", (16, 28, 28), 256, 256, 3, groups=32),
    convolution("dilated", (1, 60, 60), 256, 256, 3, dilate=2),
    convolution("1-D", (16, 500), 128, 128, 5),
    convolution("3-D", (1, 8, 28, 28), 64, 128, 3),
    Layer(
        "convolution channels last",
        (16, 28, 28),
        lambda *size: [(*size, 128), (*size, 128), (128, 3, 3, 128), (128,)],
        lambda mx, *inputs: mx.convolution(*inputs, kernel=(3, 3), num_filter=128, pad=(1, 1), layout="NHWC"),
        channels_last_in_torch,
    ),
    Layer(
        "deconvolution 4x4",
        (16, 16, 12),
        lambda batch, h, w: [(batch, 256, 2 * h, 2 * w), (batch, 256, h, w), (256, 256, 4, 4)],
        lambda mx, x, weight: mx.deconvolution(x, weight, kernel=(4, 4), num_filter=256, stride=(2, 2), pad=(1, 1)),
        lambda torch, x, weight: torch.conv_transpose2d(x, weight, stride=2, padding=1),
    ),
    pooling("max pooling 3x3", (16, 112, 112), 64, "max", kernel=3, pad=1),
    pooling("average pooling 2x2", (16, 56, 56), 128, "avg", kernel=2, pad=0),
    Layer(
        "global pooling",
        (16, 7, 7),
        lambda batch, *extents: [(batch, 2048, 1, 1), (batch, 2048, *extents)],
        lambda mx, x: mx.pooling(x, pool_type="avg", global_pool=True),
        lambda torch, x: torch.nn.functional.adaptive_avg_pool2d(x, 1),
    ),
    batch_norm("training", (16, 56, 56), 64, training=True),
    fully_connected("16 rows", 16, 4096, 4096),
    fully_connected("2048 rows", 2048, 768, 3072),
    Layer(
        "batch_dot of attention's values",
        (192, 128),
        lambda heads, length: [(heads, length, 64), (heads, length, length), (heads, length, 64)],
        lambda mx, shares, values: mx.batch_dot(shares, values),
        lambda torch, shares, values: torch.bmm(shares, values),
    ),
    Layer(
        "softmax of attention",
        (192, 128),
        lambda heads, length: [(heads, length, length)] * 2,
        lambda mx, x: mx.softmax(x),
        lambda torch, x: torch.softmax(x, -1),
    ),
    Layer(
        "LayerNorm",
        (16, 128),
        lambda *size: [(*size, 768), (*size, 768), (768,), (768,)],
        lambda mx, *inputs: mx.layer_norm(*inputs),
        lambda torch, x, gamma, beta: torch.layer_norm(x, gamma.shape, gamma, beta),
    ),
    Layer(
        "GELU",
        (16, 128),
        lambda *size: [(*size, 3072)] * 2,
        lambda mx, x: mx.gelu(x),
        lambda torch, x: torch.nn.functional.gelu(x),
    ),
]

WORKLOADS = [*map(forward, PREDICTING), *(row(layer) for layer in TRAINING for row in (forward, backward))]
