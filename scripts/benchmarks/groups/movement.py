"""Large rows that move data, and their gradients."""

from collections.abc import Callable
from types import ModuleType

import numpy as np

from benchmarks.backward import autograd, bytes_of_gradient, table_backward, vjp
from benchmarks.inputs import MATRIX, InputMaker, Shapes
from benchmarks.workload import ROUNDED, Workload, spelled

QUARTER = Shapes((1024, 1024), (128, 128), (3240, 3240), (1021, 1031), (174762, 6))
NCHW = Shapes((16, 64, 56, 56), (2, 32, 28, 28), (160, 64, 56, 56), (17, 61, 55, 57), (3136, 64, 4, 4))
HEADS = Shapes((32, 128, 12, 64), (2, 32, 12, 64), (320, 128, 12, 64), (33, 127, 11, 67), (512, 128, 12, 4))
IMAGES = Shapes((32, 224, 224, 3), (2, 224, 224, 3), (320, 224, 224, 3), (33, 223, 225, 3), (1024, 224, 7, 3))

Inputs = Callable[[InputMaker], list[np.ndarray]]


def transpose(name: str, inputs: Inputs, axes: tuple[int, ...]) -> Workload:
    return Workload(
        name,
        inputs,
        spelled(
            mxops=lambda mx, x: mx.transpose(x, axes),
            numpy=lambda np, x: x.transpose(axes).copy(),
            torch=[
                lambda torch, x: x.permute(axes).contiguous(),
                # An added axis avoids PyTorch's one-thread path for matrices.
                lambda torch, x: x.permute(axes)[None].contiguous()[0],
            ],
            jax=lambda jnp, x: x.transpose(axes),
        ),
    )


def reverse(name: str, inputs: Inputs, axis: int) -> Workload:
    return Workload(
        name,
        inputs,
        spelled(
            mxops=lambda mx, x: mx.reverse(x, (axis,)),
            numpy=[
                lambda np, x: np.flip(x, axis).copy(),
                lambda np, x: x.take(np.arange(x.shape[axis])[::-1], axis),
            ],
            torch=lambda torch, x: x.flip(axis),
            jax=lambda jnp, x: jnp.flip(x, axis),
        ),
    )


def repeat(name: str, axis: int) -> Workload:
    return Workload(
        name,
        lambda make: [make.floats(QUARTER)],
        spelled(
            mxops=lambda mx, x: mx.repeat(x, 4, axis),
            numpy=lambda np, x: x.repeat(4, axis),
            torch=[
                lambda torch, x: x.repeat_interleave(4, axis),
                lambda torch, x: torch.stack([x] * 4, axis + 1).flatten(axis, axis + 1),
            ],
            jax=lambda jnp, x: jnp.repeat(x, 4, axis),
        ),
    )


def gradient_and_input(row_copies: int, column_copies: int) -> Inputs:
    def inputs(make: InputMaker) -> list[np.ndarray]:
        rows, columns = make.shape(QUARTER)
        return [make.floats((rows * row_copies, columns * column_copies)), make.floats(QUARTER)]

    return inputs


def add_neighbours(module: ModuleType, g: np.ndarray, x: np.ndarray) -> np.ndarray:
    return g[:, 0::4] + g[:, 1::4] + g[:, 2::4] + g[:, 3::4]


def add_quadrants(module: ModuleType, g: np.ndarray, x: np.ndarray) -> np.ndarray:
    rows, columns = x.shape
    total = g[:rows, :columns] + g[:rows, columns:]
    total += g[rows:, :columns]
    total += g[rows:, columns:]
    return total


def sum_tiles(module: ModuleType, g: np.ndarray, x: np.ndarray) -> np.ndarray:
    return g.reshape(2, len(x), 2, -1).sum((0, 2))


WORKLOADS = [
    transpose("transpose 2-D", lambda make: [make.floats(MATRIX)], (1, 0)),
    transpose("transpose NCHW to NHWC", lambda make: [make.floats(NCHW)], (0, 2, 3, 1)),
    transpose("transpose heads", lambda make: [make.floats(HEADS)], (0, 2, 1, 3)),
    transpose("transpose uint8 HWC to CHW", lambda make: [make.pixels(IMAGES)], (0, 3, 1, 2)),
    reverse("reverse last axis", lambda make: [make.floats(MATRIX)], axis=1),
    reverse("reverse uint8 image width", lambda make: [make.pixels(IMAGES)], axis=2),
    repeat("repeat last axis", axis=1),
    repeat("repeat first axis", axis=0),
    Workload(
        "repeat backward",
        gradient_and_input(1, 4),
        spelled(
            mxops=table_backward("repeat", {"repeats": 4, "axis": 1}),
            numpy=[add_neighbours, lambda np, g, x: np.einsum("ijk->ij", g.reshape(*x.shape, 4))],
            torch=[add_neighbours, lambda torch, g, x: g.view(*x.shape, 4).sum(2)],
            jax=[add_neighbours, vjp(lambda jnp, x: jnp.repeat(x, 4, 1))],
        ),
        tolerance=ROUNDED,
        bytes_read=bytes_of_gradient,
    ),
    Workload(
        "tile",
        lambda make: [make.floats(QUARTER)],
        spelled(
            mxops=lambda mx, x: mx.tile(x, (2, 2)),
            numpy=[
                lambda np, x: np.tile(x, (2, 2)),
                lambda np, x: np.broadcast_to(x[:, None], (2, len(x), 2, x.shape[1])).reshape(2 * len(x), -1),
            ],
            torch=lambda torch, x: x.repeat(2, 2),
            jax=lambda jnp, x: jnp.tile(x, (2, 2)),
        ),
    ),
    Workload(
        "tile backward",
        gradient_and_input(2, 2),
        spelled(
            mxops=table_backward("tile", {"reps": (2, 2)}),
            numpy=[add_quadrants, sum_tiles],
            torch=[add_quadrants, autograd(lambda torch, x: x.repeat(2, 2))],
            jax=[add_quadrants, sum_tiles],
        ),
        tolerance=ROUNDED,
        bytes_read=bytes_of_gradient,
    ),
    Workload(
        "slice",
        lambda make: [make.floats(MATRIX)],
        spelled(
            mxops=lambda mx, x: mx.slice(x, (1, 1), (-1, -1)),
            numpy=lambda np, x: x[1:-1, 1:-1].copy(),
            torch=lambda torch, x: x[1:-1, 1:-1].contiguous(),
            jax=lambda jnp, x: x[1:-1, 1:-1],
        ),
        bytes_read=lambda x: x[1:-1, 1:-1].nbytes,
    ),
]
