"""Convolutions, deconvolutions and dense layers become fused layers, if they have constant float32 weights to pack."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from mxops.base.params import Params
from mxops.base.types import Array, Shape
from mxops.core.operator import Operator
from mxops.frozen.fused import Fused
from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.frozen.phases import has_phases, weights_by_phase, whole_weight
from mxops.graph.nodes import Entry, Node
from mxops.kernels.frozen.filters import Filters, Shelf, packed_filters
from mxops.kernels.frozen.layers import Epilogue
from mxops.ops.nn.convolution_entries import ConvolutionParams, DeconvolutionParams
from mxops.ops.nn.dense import FullyConnectedParams
from mxops.ops.nn.windows import channels_first, in_layout


def _restored(
    filters: Sequence[Filters], shape: Shape, layout: str | None, phased: DeconvolutionParams | None
) -> Array:
    shape = channels_first(shape, layout)
    plain = whole_weight(filters, shape, phased) if phased else filters[0].unpacked().reshape(shape)
    return np.ascontiguousarray(plain.transpose(in_layout(range(len(shape)), layout)))


@functools.lru_cache(maxsize=256)
def _fits(op: Operator, params: Params, *shapes: Shape) -> bool:
    """A layer whose weights have the wrong shapes stays, so that running it says what is wrong."""
    try:
        op.infer_shape([None, *shapes], params)
    except ValueError:
        return False
    return True


def _slides_in_two_axes(params: ConvolutionParams) -> bool:
    """A video's layer does if it takes each frame alone, or each place in the frames."""
    if isinstance(params, DeconvolutionParams):
        return has_phases(params)
    dilate = params.filled(params.dilate, 1)
    is_idle = [params.along(axis) == (1, 1, 0) and dilate[axis] == 1 for axis in range(len(params.kernel))]
    return len(is_idle) <= 2 or is_idle[0] or all(is_idle[1:])


def with_packed_weights(graph: Graph) -> Graph:
    sizes = [weight.size for weight in graph.weights.values() if isinstance(weight, np.ndarray)]
    shelf, packed = Shelf(sum(sizes) * 5 // 4), dict(graph.packed)

    @functools.cache  # an unrolled network uses its weights at every step
    def pack(name: str, groups: int, layout: str | None, phased: DeconvolutionParams | None) -> list[Filters]:
        weight = graph.weights[name]
        plain = weight.transpose(channels_first(range(weight.ndim), layout))
        parts = weights_by_phase(plain, phased) if phased else [plain]
        filters = [packed_filters(part.reshape(*part.shape[:2], -1), groups, shelf) for part in parts]
        packed[name] = functools.partial(_restored, filters, weight.shape, layout, phased)
        return filters

    def fuse(node: Node, around: Surroundings) -> Sequence[Entry] | None:
        params = node.params
        if node.op_name not in ("Convolution", "Deconvolution", "FullyConnected"):
            return None
        operands = around.floats(node.inputs[1:])
        if not operands or not _fits(node.op, params, *(operand.shape for operand in operands)):
            return None
        weight, *bias = operands
        rank: int | None
        if isinstance(params, ConvolutionParams) and _slides_in_two_axes(params):
            rank, is_depthwise = weight.ndim, weight.size == params.num_group * math.prod(params.kernel)
            phased = params if isinstance(params, DeconvolutionParams) else None
            filters = pack(node.inputs[1].node.name, 1 if is_depthwise else params.num_group, params.layout, phased)
            channels, axis = params.num_filter, channels_first(range(rank), params.layout)[1]
        elif isinstance(params, FullyConnectedParams):
            filters = pack(node.inputs[1].node.name, 1, None, None)
            channels, rank, axis, is_depthwise = len(weight), 2 if params.flatten else None, -1, False
        else:
            return None
        epilogue = Epilogue(bias=bias[0].flatten() if bias else None)
        fused = Fused.of(node, operands, channels, rank, axis, epilogue, filters, is_depthwise)
        return fused.call(node.name, node.inputs[:1])

    return rewritten(graph, fuse)._replace(packed=packed)
