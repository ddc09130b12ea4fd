"""The operator that the passes make: a layer that holds its weights, and does what follows it too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from mxops.base.dtypes import DTypes
from mxops.base.params import Params, attribute
from mxops.base.shapes import Shapes, merge
from mxops.base.types import Array, Shape
from mxops.core.definition import Definition
from mxops.core.operator import Operator
from mxops.frozen.graph import Surroundings
from mxops.graph.nodes import Entry, Node
from mxops.kernels.frozen.filters import Filters
from mxops.kernels.frozen.layers import Epilogue

FLOAT = np.dtype(np.float32)


@dataclass(frozen=True, eq=False)
class Fused:
    """A call of `op`, whose other operands were constants of these `shapes`. Without `filters` it is all epilogue.

    Its result has `channels` along `axis`, and `rank` axes if that is known. An `addition` takes a second input.
    A deconvolution has filters for each of its phases, and other layers have one set.
    """

    op: Operator
    params: Params
    shapes: Sequence[Shape]
    channels: int
    rank: int | None
    axis: int
    epilogue: Epilogue
    filters: Sequence[Filters] = ()
    is_depthwise: bool = False
    addition: Operator | None = None

    @classmethod
    def of(cls, node: Node, constants: Sequence[Array], *fields: object) -> Fused:
        return cls(node.op, node.params, [array.shape for array in constants], *fields)  # type: ignore[arg-type]

    @staticmethod
    def behind(node: Node) -> Fused:
        return cast(FusedParams, node.params).layer

    def call(self, name: str, inputs: Sequence[Entry]) -> list[Entry]:
        return Node(name, FUSED, FusedParams(self), tuple(inputs)).outputs()

    def has_channels(self, axis: int, count: int) -> bool:
        aliases = [self.axis % self.rank, self.axis % self.rank - self.rank] if self.rank else [self.axis]
        return count == self.channels and axis in aliases

    def spans_channels(self, shape: Shape) -> bool:
        """Whether an array of this shape broadcasts to the result, with one value for all or for each channel."""
        axes = enumerate(shape, -len(shape))
        return len(shape) <= (self.rank or 1) and all(n == 1 or self.has_channels(axis, n) for axis, n in axes)

    def own_shapes(self, data: Shapes, outputs: Shapes) -> tuple[Shapes, Shapes]:
        """Before the addition."""
        inputs, found = self.op.shapes(self.params, [*data, *self.shapes], outputs)
        for shape, needed, name in zip(self.shapes, inputs[1:], self.op.inputs_for(self.params)[1:], strict=True):
            merge(shape, needed, name)
        return inputs[:1], found


class FusedParams(Params):
    layer: Fused = attribute(lambda layer: cast(Fused, layer))


def _shapes(params: FusedParams, inputs: Shapes, outputs: Shapes) -> tuple[Shapes, Shapes]:
    layer = params.layer
    if not layer.addition:
        return layer.own_shapes(inputs, outputs)
    data, (own,) = layer.own_shapes(inputs[:1], [None])
    (needed, addend), outputs = layer.addition.shapes(Params(), [own, inputs[1]], outputs)
    if (needed := merge(own, needed, "the layer's result")) != own:
        data, _ = layer.own_shapes(inputs[:1], [needed])
    return [*data, addend], outputs


def _dtypes(_op: Definition, params: FusedParams, inputs: DTypes, outputs: DTypes) -> tuple[DTypes, DTypes]:
    layer = params.layer
    (data, *_), outputs = layer.op.dtypes(layer.op, layer.params, [inputs[0], *[FLOAT] * len(layer.shapes)], outputs)
    return [data] * len(inputs), outputs


FUSED = Operator(
    name="layer",
    params=FusedParams,
    inputs=lambda params: ("data", "addend") if params.layer.addition else ("data",),
    shapes=_shapes,
    dtypes=_dtypes,
    gradient=None,
    takes_strides=True,
)


def fused_behind(entry: Entry, around: Surroundings) -> Fused | None:
    """The layer that makes this value, if nothing else reads it."""
    node = around.private(entry, FUSED.name)
    return Fused.behind(node) if node else None
