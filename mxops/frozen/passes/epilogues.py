"""A residual and an activation join the layer before them, in either order."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from mxops.base.types import Array
from mxops.base.views import Constant, View
from mxops.frozen.fused import FLOAT, FUSED, Fused, fused_behind
from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.graph.nodes import Entry, Node
from mxops.kernels.elementwise.terms import Term
from mxops.kernels.frozen.layers import Epilogue

_ADDITIONS = ("elemwise_add", "broadcast_add")
_DATA = View.dense(0, (), FLOAT)


def _sloped(epilogue: Epilogue, slopes: Array, channels: int) -> Epilogue | None:
    return epilogue._replace(slopes=np.resize(slopes, channels)) if np.isfinite(slopes).all() else None


def _values(view: object) -> Array:
    assert isinstance(view, View)
    assert isinstance(view.source, Constant)
    return view.source.array


def _activated(node: Node, layer: Fused, around: Surroundings) -> Epilogue | None:
    """Any elementwise function of one array will do. The tile itself knows the commonest."""
    op, params, epilogue = node.op, node.params, layer.epilogue
    assert op is not None
    assert params is not None
    if node.op_name == "LeakyReLU" and vars(params)["act_type"] == "prelu":
        slopes = around.floats(node.inputs[1:])
        if not (slopes and slopes[0].ndim == 1 and layer.rank):
            return None
        # An addend may bring more axes, and then axis 1 is another.
        fits = slopes[0].size == 1 or (layer.has_channels(1, slopes[0].size) and not layer.addition)
        return _sloped(epilogue, slopes[0], layer.channels) if fits else None
    if len(node.inputs) != 1 or node.num_outputs != 1 or not op.term or op.draws_on_request(params):
        return None
    try:
        keeps_dtype = op.infer_type([FLOAT], params)[1] == [FLOAT]
        found = keeps_dtype and op.term(params, _DATA, *map(View.constant, op.scalars_for(params, FLOAT)))
    except (TypeError, ValueError):  # running the graph will say why
        return None
    if not isinstance(found, Term) or found.operands[0] is not _DATA:
        return None
    constants = found.constants and _values(found.constants)
    if found.function == "leaky":
        return _sloped(epilogue, _values(found.operands[1]), layer.channels)
    if found.function in ("relu", "clip"):
        return epilogue._replace(bounds=np.array([0, math.inf], FLOAT) if constants is None else constants)
    return epilogue._replace(function=found.function, constants=constants) if len(found.operands) == 1 else None


def _is_addition(node: Node) -> bool:
    """NumPy's promotes, so it counts only between layers, which are float32."""
    if node.op_name == "_npi_add":
        return all(entry.node.op is FUSED and Fused.behind(entry.node).filters for entry in node.inputs)
    return node.op_name in _ADDITIONS


def _with_residual(node: Node, around: Surroundings) -> Sequence[Entry] | None:
    for source, other in node.inputs, node.inputs[::-1]:
        layer = fused_behind(source, around)
        if layer and layer.filters and not layer.addition and layer.epilogue.function is None:
            epilogue = layer.epilogue._replace(adds_late=layer.epilogue.has_activation)
            layer = dataclasses.replace(layer, epilogue=epilogue, addition=node.op)
            return layer.call(source.node.name, (*source.node.inputs, other))
    return None


def _join(node: Node, around: Surroundings) -> Sequence[Entry] | None:
    if _is_addition(node):
        return _with_residual(node, around)
    if not (node.inputs and (layer := fused_behind(node.inputs[0], around))) or layer.epilogue.has_activation:
        return None
    epilogue, source = _activated(node, layer, around), node.inputs[0].node
    return epilogue and dataclasses.replace(layer, epilogue=epilogue).call(source.name, source.inputs)


def with_epilogues(graph: Graph) -> Graph:
    return rewritten(graph, _join)
