"""What the passes work on, and how they replace its calls."""

from __future__ import annotations

import collections
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mxops.base.types import Array
from mxops.graph.nodes import Entry, Node, topological_order
from mxops.sparse.storage import Stored


class Graph(NamedTuple):
    """`weights` are the values of some variables. A pass that packs one says in `packed` how to get it back."""

    outputs: Sequence[Entry]
    weights: Mapping[str, Stored]
    packed: Mapping[str, Callable[[], Array]] = {}


class Surroundings:
    """What a rule may ask about the inputs of its node."""

    def __init__(self, weights: Mapping[str, Stored]) -> None:
        self.weights = weights
        self.readers: collections.Counter[Entry] = collections.Counter()

    def constant(self, entry: Entry) -> Array | None:
        value = self.weights.get(entry.node.name) if entry.node.is_variable else None
        return value if isinstance(value, np.ndarray) else None

    def floats(self, entries: Sequence[Entry]) -> list[Array] | None:
        """Their values, if all are float32 constants with items."""
        values = [v for v in map(self.constant, entries) if v is not None and v.dtype == np.float32 and v.size]
        return values if len(values) == len(entries) else None

    def private(self, entry: Entry, op_name: str) -> Node | None:
        """The call that makes this value, if it is one of that operator, and nothing else reads its result."""
        node = entry.node
        return node if node.op_name == op_name and node.num_outputs == self.readers[entry] == 1 else None


def rewritten(graph: Graph, rule: Callable[[Node, Surroundings], Sequence[Entry] | None]) -> Graph:
    """`rule` sees each call after its inputs, and gives what stands for its outputs, or None to leave it."""
    calls, around = [node for node in topological_order(graph.outputs) if node.op], Surroundings(graph.weights)
    readers = around.readers = collections.Counter([*graph.outputs, *(e for node in calls for e in node.inputs)])
    new: dict[Entry, Entry] = {}
    for node in calls:
        current = node
        if not new.keys().isdisjoint(node.inputs):
            current = Node(node.name, node.op, node.params, tuple(new.get(e, e) for e in node.inputs), node.attrs)
        if (found := rule(current, around)) or current is not node:
            for old, entry in zip(node.outputs(), found or current.outputs(), strict=True):
                new[old] = entry
                readers[entry] += readers[old]
    return graph._replace(outputs=[new.get(entry, entry) for entry in graph.outputs])
