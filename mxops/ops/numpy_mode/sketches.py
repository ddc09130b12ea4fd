"""The language of the formulas: `C.operator(...)` on arrays whose rank and dtype are known, if not every extent."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np

from mxops.base.attributes import Number
from mxops.base.params import Params
from mxops.base.shapes import Extents
from mxops.base.types import DType
from mxops.core.inference import infer_dtypes, infer_shapes
from mxops.core.operator import Operator
from mxops.core.table import get_op

T = TypeVar("T")


class UndecidedError(Exception):
    """Which calls are needed depends on an extent that is unknown."""


@dataclass(frozen=True, eq=False)
class Step:
    op: Operator
    params: Params
    inputs: Sequence[Sketch]


@dataclass(frozen=True, eq=False)
class Sketch:
    """An input of a formula, or one output of a step."""

    shape: Extents
    dtype: DType
    step: Step | None = None
    output: int = 0

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def astype(self, dtype: DType | type[np.generic]) -> Sketch:
        return self if dtype == self.dtype else C.Cast(self, dtype=dtype)

    def constant(self, value: Number) -> Sketch:
        """A 0-d array of this one's dtype."""
        return C._full(shape=(), value=value, dtype=self.dtype)

    def flattened(self) -> Sketch:
        return self if self.ndim == 1 else C.Reshape(self, shape=(-1,))

    def transposed(self, axes: Sequence[int]) -> Sketch:
        return self if list(axes) == list(range(self.ndim)) else C.transpose(self, axes=tuple(axes))

    def without(self, axes: Sequence[int]) -> Sketch:
        """Drop axes of extent 1. `squeeze` would keep the last."""
        if not axes:
            return self
        if len(axes) == self.ndim and set(self.shape) <= {1, None}:
            return C.Reshape(self, shape=())
        return C.squeeze(self, axis=tuple(axes))

    def with_rank(self, rank: int) -> Sketch:
        """With axes of extent 1 in front."""
        return self if self.ndim >= rank else C.expand_dims(self, axis=0).with_rank(rank)

    def stretched_like(self, other: Sketch, axes: Sequence[int]) -> Sketch:
        """Broadcast along those of `axes` where the extent is 1. An unknown one is taken to fit already."""
        short = tuple(axis for axis in axes if self.shape[axis] == 1 != other.shape[axis])
        return C.broadcast_like(self, other, lhs_axes=short, rhs_axes=short) if short else self

    def positions(self, axis: int) -> Sketch:
        """0, 1, 2... for each place along an axis."""
        return C._contrib_arange_like(self.astype(np.float64), axis=axis)


def apply_for_all(name: str, *inputs: Sketch, **attrs: object) -> list[Sketch]:
    op = get_op(name)
    step = Step(op, op.params_for(attrs, inputs), inputs)
    count = op.outputs_for(step.params)
    _, dtypes = infer_dtypes(op, step.params, [each.dtype for each in inputs], [None] * count)
    _, shapes = infer_shapes(op, step.params, [each.shape for each in inputs], [None] * count)
    return [Sketch(cast(Extents, shapes[at]), cast(DType, dtypes[at]), step, at) for at in range(count)]


class _Classic:
    """`C.name` gives the first output of the table's entry of that name."""

    def __getattr__(self, name: str) -> Callable[..., Sketch]:
        return lambda *inputs, **attrs: apply_for_all(name, *inputs, **attrs)[0]


C = _Classic()


def broadcast(*arrays: Sketch, rank: int = 0, matrix_axes: int = 0) -> list[Sketch]:
    """To one shape with at least `rank` axes, but for the last `matrix_axes`."""
    rank = max(rank, *(each.ndim for each in arrays))
    padded, axes = [each.with_rank(rank) for each in arrays], range(rank - matrix_axes)
    return [functools.reduce(lambda short, other: short.stretched_like(other, axes), padded, each) for each in padded]


def where(condition: Sketch, chosen: Sketch, otherwise: Sketch) -> Sketch:
    return C.where(*broadcast(condition, chosen, otherwise))


def replayed(
    results: Sequence[Sketch], inputs: Mapping[Sketch, T], make: Callable[[Step, list[T]], Sequence[T]]
) -> list[T]:
    """The results in another language. `make` is called once for each step, and gives its outputs."""
    made: dict[Step, Sequence[T]] = {}

    def visit(sketch: Sketch) -> T:
        if sketch.step is None:
            return inputs[sketch]
        if sketch.step not in made:
            made[sketch.step] = make(sketch.step, list(map(visit, sketch.step.inputs)))
        return made[sketch.step][sketch.output]

    return list(map(visit, results))
