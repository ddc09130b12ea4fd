"""BatchNorm, and other constant factors and shifts for each channel, join the layer before them.

They go into its epilogue and leave the weights alone. Tiny factors thus make no subnormal weights, which are slow.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mxops.base.types import Array
from mxops.frozen.fused import Fused, fused_behind
from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.graph.nodes import Entry, Node
from mxops.kernels.frozen.layers import Epilogue
from mxops.ops.nn.batch_normalization import LegacyBatchNormParams

_NORMS = ("BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm")
_WITH_SCALAR = {"_plus_scalar": "add", "_minus_scalar": "sub", "_mul_scalar": "mul", "_div_scalar": "div"}
_WITH_ARRAY = {f"broadcast_{name}": name for name in _WITH_SCALAR.values()}


class _Affine(NamedTuple):
    """In float64."""

    scale: Array | float = 1.0
    shift: Array | float = 0.0

    @classmethod
    def of(cls, operation: str, operand: Array) -> "_Affine":
        if operation in ("add", "sub"):
            return cls(shift=operand if operation == "add" else -operand)
        return cls(scale=operand if operation == "mul" else 1 / operand)

    def after(self, epilogue: Epilogue, channels: int) -> Epilogue | None:
        """None if a factor or a shift is not finite in float32, since it would then spoil other values."""
        scale = self.scale * (np.ones(channels) if epilogue.scale is None else epilogue.scale)
        bias = self.scale * (np.zeros(channels) if epilogue.bias is None else epilogue.bias) + self.shift
        found = np.array([scale, bias], np.float32)
        return epilogue._replace(scale=found[0], bias=found[1]) if np.isfinite(found).all() else None


def _joined(source: Entry, layer: Fused, affine: _Affine) -> Sequence[Entry] | None:
    epilogue = affine.after(layer.epilogue, layer.channels)
    return epilogue and dataclasses.replace(layer, epilogue=epilogue).call(source.node.name, source.node.inputs)


def _open_layer(source: Entry, around: Surroundings) -> Fused | None:
    layer = fused_behind(source, around)
    return layer if layer and not (layer.addition or layer.epilogue.has_activation) else None


def _fold_norm(node: Node, around: Surroundings) -> Sequence[Entry] | None:
    params, vectors = node.params, around.floats(node.inputs[1:])
    assert isinstance(params, LegacyBatchNormParams)
    if not vectors or params.uses_batch() or params.output_mean_var:
        return None
    if {vector.shape for vector in vectors} != {(channels := vectors[0].size,)}:
        return None
    gamma, beta, mean, variance = np.array(vectors, np.float64)
    scale = (1 if params.fix_gamma else gamma) / np.sqrt(variance + params.eps)
    affine, axis = _Affine(scale, beta - mean * scale), vars(params).get("axis", 1)
    if (layer := _open_layer(node.inputs[0], around)) and layer.has_channels(axis, channels):
        return _joined(node.inputs[0], layer, affine)
    epilogue = affine.after(Epilogue(), channels)
    return epilogue and Fused.of(node, vectors, channels, None, axis, epilogue).call(node.name, node.inputs[:1])


def _fold(node: Node, around: Surroundings) -> Sequence[Entry] | None:
    if node.op_name in _NORMS:
        return _fold_norm(node, around)
    if node.op_name in _WITH_SCALAR and (layer := _open_layer(node.inputs[0], around)) and layer.filters:
        scalar = np.array(vars(node.params)["scalar"], np.float32).astype(np.float64)
        return _joined(node.inputs[0], layer, _Affine.of(_WITH_SCALAR[node.op_name], scalar))
    if operation := _WITH_ARRAY.get(str(node.op_name)):
        for source, other in [node.inputs, node.inputs[::-1]][: 2 if operation in ("add", "mul") else 1]:
            layer, constants = _open_layer(source, around), around.floats([other])
            if layer and layer.filters and constants and layer.spans_channels(constants[0].shape):
                return _joined(source, layer, _Affine.of(operation, constants[0].astype(np.float64).ravel()))
    return None


def with_folded_scales(graph: Graph) -> Graph:
    with np.errstate(all="ignore"):
        return rewritten(graph, _fold)
