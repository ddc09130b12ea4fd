"""A graph without MXNet 2's NumPy-mode operators: each gives way to the classic calls that its formula names."""

import dataclasses
from collections.abc import Mapping, Sequence

from mxops.base.errors import naming
from mxops.base.shapes import PartialShape
from mxops.base.types import DType
from mxops.graph.inference import DTYPE, SHAPE, FlatGraph
from mxops.graph.nodes import Entry, Node, topological_order
from mxops.graph.passes.rewriting import call
from mxops.ops.numpy_mode.entries import MEANINGS
from mxops.ops.numpy_mode.sketches import Sketch, Step, UndecidedError, replayed


def lowered(entries: Sequence[Entry], shapes: Mapping[str, object], dtypes: Mapping[str, object]) -> list[Entry]:
    """For variables of these shapes and dtypes, by name.

    An extent may be unknown, and is then never broadcast by a `where` or a product. A call stays if too little is
    known of its inputs.
    """
    nodes = topological_order(entries)
    if not any(node.op in MEANINGS for node in nodes):
        return list(entries)
    graph = FlatGraph(entries)
    forms = list(zip(graph.infer(SHAPE, shapes, declared=False), graph.infer(DTYPE, dtypes), strict=True))
    read: dict[object, tuple[int, ...]] = {each.node: each.inputs for each in graph.calls}
    new: dict[Node, list[Entry]] = {}
    for node in nodes:
        copy = dataclasses.replace(node, inputs=tuple(new[source][output] for source, output in node.inputs))
        with naming(node.label):
            new[node] = _classic(copy, [forms[value] for value in read.get(node, ())])
    return [new[node][output] for node, output in entries]


def _classic(node: Node, forms: Sequence[tuple[PartialShape, DType | None]]) -> list[Entry]:
    sketches = [Sketch(shape, dtype) for shape, dtype in forms if shape is not None and dtype is not None]
    if node.op not in MEANINGS or node.params is None or len(sketches) < len(forms):
        return node.outputs()
    try:
        results = MEANINGS[node.op].results(node.params, sketches)
    except UndecidedError:
        return node.outputs()
    steps: list[Step] = []

    def make(step: Step, inputs: list[Entry]) -> list[Entry]:
        steps.append(step)
        name = node.name if step is results[0].step else f"{node.name}_step{len(steps)}"
        return Node(name, step.op, step.params, tuple(inputs)).outputs()

    found = replayed(results, dict(zip(sketches, node.inputs, strict=True)), make)
    # The outputs keep their names, even where there is nothing to compute.
    return found if steps else [call("_copy", node.name, *found)]
