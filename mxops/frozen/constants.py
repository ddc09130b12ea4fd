"""Computing once what depends on weights alone. The result is still a graph that MXNet's files can hold."""

import itertools
from collections.abc import Sequence

import numpy as np

from mxops.base.errors import naming
from mxops.base.shapes import is_known, product
from mxops.core.call.execution import execute
from mxops.core.inference import infer_outputs
from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.graph.nodes import Entry, Node, topological_order

# A result that outgrows its inputs by more items, as a broadcast may, is cheaper to compute than to keep.
_MOST_GROWTH = 1 << 18


def with_folded_constants(graph: Graph) -> Graph:
    weights, outputs = dict(graph.weights), {entry.node.name for entry in graph.outputs}
    taken = {node.name for node in topological_order(graph.outputs)}
    names = (name for count in itertools.count() if (name := f"folded{count}") not in taken)

    def fold(node: Node, around: Surroundings) -> Sequence[Entry] | None:
        if not node.inputs or around.constant(node.inputs[0]) is None:
            return None
        op, params, values = node.op, node.params, list(map(around.constant, node.inputs))
        assert op is not None
        assert params is not None
        inputs = [value for value in values if value is not None]
        draws = op.always_draws or op.draws_on_request(params)
        if len(inputs) < len(values) or draws or op.written_states(params) or node.name in outputs:
            return None
        with naming(node.label):
            shapes, _ = infer_outputs(op, params, [(value.shape, value.dtype) for value in inputs])
            limit = sum(value.size for value in inputs) + _MOST_GROWTH
            if not all(is_known(shape) and (product(shape or ()) or 0) <= limit for shape in shapes):
                return None
        results = execute(op, params, inputs)
        if not all(isinstance(result, np.ndarray) for result in results):
            return None
        found = dict(zip(itertools.islice(names, len(results)), results, strict=True))
        weights.update(found)
        return [Entry(Node(name)) for name in found]

    folded = rewritten(graph._replace(weights=weights), fold)
    used = {node.name for node in topological_order(folded.outputs) if node.is_variable}
    return folded._replace(weights={name: value for name, value in weights.items() if name in used})
