"""A recurrent network with constant float32 weights gets them packed. Its input products become fused layers."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mxops.base.arrays import stand_in
from mxops.base.types import Array, Shape
from mxops.base.views import Constant, View
from mxops.core.definition import Role
from mxops.frozen.fused import FLOAT, Fused
from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.frozen.run.layers import plan_fused
from mxops.graph.nodes import Entry, Node
from mxops.kernels.frozen.filters import Shelf, packed_filters
from mxops.kernels.frozen.layers import Epilogue
from mxops.kernels.sequence.plan import Prepared, packed_for_steps
from mxops.kernels.steps import Plan
from mxops.ops.nn.dense import FULLY_CONNECTED, FullyConnectedParams
from mxops.ops.sequence.recurrent_params import Pieces, RNNParams
from mxops.ops.sequence.recurrent_plans import plan_rnn

# Each piece of the vector of weights, and what gives its items back.
_Restorers: TypeAlias = list[tuple[slice, Callable[[], Array]]]


def _unpacked(packed: Array, shape: Shape) -> Array:
    """Packing the numbers of the items shows where each went. The zeros between go to a spare place."""
    items = np.empty(1 + np.prod(shape), FLOAT)
    numbers = np.arange(1, items.size, dtype=np.int32).reshape(shape)
    items[packed_for_steps(numbers.view(FLOAT)).view(np.int32)] = packed
    return items[1:]


def _restored(size: int, restorers: _Restorers) -> Array:
    vector = np.empty(size, FLOAT)
    for part, restore in restorers:
        vector[part] = restore().ravel()
    return vector


def _plan_input_share(name: str, layer: Fused, data: View, gates: View) -> Plan:
    return plan_fused(name, layer, data, None, gates)


def _prepare(node: Node, params: RNNParams, vector: Array, pieces: Pieces, restorers: _Restorers) -> Prepared:
    weights = {name: vector[part].reshape(shape) for name, (part, shape) in pieces.items()}
    filters = packed_filters(weights["input"].reshape(params.gate_size, -1, 1), 1, Shelf())
    bias = weights["input_bias"] + weights["hidden_bias"]
    if params.mode == "gru":  # the reset gate multiplies the candidate's second bias
        bias[-params.state_size :] = weights["input_bias"][-params.state_size :]
    dense = FullyConnectedParams(params.gate_size, no_bias=True, flatten=False)
    layer = Fused(FULLY_CONNECTED, dense, [], params.gate_size, None, -1, Epilogue(bias=bias), [filters])
    restorers.append((pieces["input"][0], filters.unpacked))
    restorers += [(pieces[name][0], weights[name].copy().copy) for name in ("input_bias", "hidden_bias")]
    weights["hidden"], stages = weights["hidden"].reshape(-1, params.state_size, params.output_size), []
    for name in ("hidden", "projection")[: 1 + bool(params.projection_size)]:
        packed = packed_for_steps(weights[name])
        stages.append(View.of(Constant(packed), packed))
        restorers.append((pieces[name][0], functools.partial(_unpacked, packed, weights[name].shape)))
    hidden_bias = View.constant(weights["hidden_bias"])
    return Prepared(functools.partial(_plan_input_share, node.label, layer), stages, hidden_bias)


def with_prepared_recurrences(graph: Graph) -> Graph:
    weights, packed = dict(graph.weights), dict(graph.packed)

    def prepare(node: Node, around: Surroundings) -> Sequence[Entry] | None:
        op, params = node.op, node.params
        if not (op and isinstance(params, RNNParams) and (found := around.floats(node.inputs[1:2]))):
            return None
        vector, name, restorers = found[0], node.inputs[1].node.name, list[tuple[slice, Callable[[], Array]]]()
        features, rest = divmod(vector.size - params.vector_size(0), params.directions * params.gate_size)
        if vector.ndim != 1 or features < 1 or rest or vector.size >= 2**31:
            return None
        prepared = [_prepare(node, params, vector, pieces, restorers) for pieces in params.layout(features)]
        packed[name] = functools.partial(_restored, vector.size, restorers)
        # Inference still needs the vector's shape.
        weights[(unread := Node(f"{name}\0shape")).name] = stand_in(vector.shape, FLOAT)
        plan = functools.partial(plan_rnn, False, prepared=prepared)
        op = dataclasses.replace(op, plan=plan, roles={**op.variant_for(params).roles, 1: Role("shape")}, variant=None)
        return dataclasses.replace(node, op=op, inputs=(node.inputs[0], Entry(unread), *node.inputs[2:])).outputs()

    return rewritten(graph, prepare)._replace(weights=weights, packed=packed)
