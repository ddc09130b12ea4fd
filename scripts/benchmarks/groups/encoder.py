"""A six-layer transformer encoder of MiniLM's size, written on each library's public functions.

The inputs are the embedded tokens, the gradient of the result, and the weights in the order in which they are used.
At the scale of the caches there is one layer.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.groups.layers import at_every_scale
from benchmarks.inputs import InputMaker, Shape
from benchmarks.workload import ACCUMULATED, Workload, spelled

LAYERS, WIDTH, HEADS, HIDDEN = 6, 384, 12, 1536
HEAD_WIDTH = WIDTH // HEADS
WEIGHTS_IN_LAYER = 15
# Sentences, and the tokens in each.
SIZES = [(1, 128), (32, 32), (8, 128), (2, 512)]


def inputs(size: Shape, make: InputMaker) -> list[np.ndarray]:
    def dense(outputs: int, width: int) -> list[np.ndarray]:
        bound = math.sqrt(3 / width)
        return [make.floats((outputs, width), -bound, bound), make.floats((outputs,), -0.1, 0.1)]

    def norm() -> list[np.ndarray]:
        return [make.floats((WIDTH,), 0.5, 1.5), make.floats((WIDTH,), -0.1, 0.1)]

    arrays = [make.floats((*make.shape(at_every_scale(*size)), WIDTH), -1, 1) for _ in range(2)]
    for _ in range(1 if make.scale == "cache" else LAYERS):
        # The keys have no bias. It would cancel in the softmax, and its gradient be nothing but rounding errors.
        arrays += [*dense(WIDTH, WIDTH), dense(WIDTH, WIDTH)[0], *dense(WIDTH, WIDTH), *dense(WIDTH, WIDTH), *norm()]
        arrays += [*dense(HIDDEN, WIDTH), *dense(WIDTH, HIDDEN), *norm()]
    return arrays


def our_encoder(mx: ModuleType, x: Any, weights: Sequence[Any]) -> Any:
    unused = iter(weights)

    def dense(x: Any, has_bias: bool = True) -> Any:
        return mx.fully_connected(x, next(unused), next(unused) if has_bias else None, flatten=False)

    def by_head(x: Any) -> Any:
        return mx.transpose(mx.reshape(x, (0, 0, HEADS, HEAD_WIDTH)), (0, 2, 1, 3))

    def attend(x: Any) -> Any:
        queries, keys, values = by_head(dense(x)), by_head(dense(x, has_bias=False)), by_head(dense(x))
        shares = mx.softmax(mx.batch_dot(queries, keys, transpose_b=True), temperature=math.sqrt(HEAD_WIDTH))
        return mx.reshape(mx.transpose(mx.batch_dot(shares, values), (0, 2, 1, 3)), (0, 0, WIDTH))

    for _ in range(len(weights) // WEIGHTS_IN_LAYER):
        x = mx.layer_norm(x + dense(attend(x)), next(unused), next(unused))
        x = mx.layer_norm(x + dense(mx.gelu(dense(x))), next(unused), next(unused))
    return x


def our_forward(mx: ModuleType, x: Any, _head: Any, *weights: Any) -> Any:
    return our_encoder(mx, x, weights)


def our_gradients(mx: ModuleType, x: Any, head: Any, *weights: Any) -> Any:
    return mx.grad(lambda weights: mx.sum(our_encoder(mx, x, weights) * head))(weights)


def fused_attention(torch: ModuleType, queries: Any, keys: Any, values: Any) -> Any:
    return torch.nn.functional.scaled_dot_product_attention(queries, keys, values)


def plain_attention(torch: ModuleType, queries: Any, keys: Any, values: Any) -> Any:
    return torch.softmax((queries * HEAD_WIDTH**-0.5) @ keys.mT, -1) @ values


def torch_encoder(attention: Callable[..., Any], torch: ModuleType, x: Any, weights: Sequence[Any]) -> Any:
    layers, unused = torch.nn.functional, iter(weights)

    def dense(x: Any, has_bias: bool = True) -> Any:
        return layers.linear(x, next(unused), next(unused) if has_bias else None)

    def by_head(x: Any) -> Any:
        return x.unflatten(2, (HEADS, HEAD_WIDTH)).transpose(1, 2)

    def attend(x: Any) -> Any:
        queries, keys, values = by_head(dense(x)), by_head(dense(x, has_bias=False)), by_head(dense(x))
        return attention(torch, queries, keys, values).transpose(1, 2).flatten(2)

    for _ in range(len(weights) // WEIGHTS_IN_LAYER):
        x = layers.layer_norm(x + dense(attend(x)), (WIDTH,), next(unused), next(unused))
        x = layers.layer_norm(x + dense(layers.gelu(dense(x))), (WIDTH,), next(unused), next(unused))
    return x


def torch_forward(attention: Callable[..., Any], torch: ModuleType, x: Any, _head: Any, *weights: Any) -> Any:
    return torch_encoder(attention, torch, x, weights)


def torch_gradients(attention: Callable[..., Any], torch: ModuleType, x: Any, head: Any, *weights: Any) -> Any:
    leaves = [weight.detach().requires_grad_() for weight in weights]
    return torch.autograd.grad((torch_encoder(attention, torch, x, leaves) * head).sum(), leaves)


WORKLOADS = [
    Workload(
        f"encoder {size[0]} x {size[1]}, {label}",
        partial(inputs, size),
        spelled(mxops=ours, torch=[partial(theirs, attention) for attention in (fused_attention, plain_attention)]),
        ACCUMULATED,
        bytes_read=None,
        measures_memory=True,
    )
    for size in SIZES
    for label, ours, theirs in [
        ("forward", our_forward, torch_forward),
        ("with gradients", our_gradients, torch_gradients),
    ]
]
