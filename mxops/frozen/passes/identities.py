"""Calls that hand their input on, outside training."""

from collections.abc import Sequence

from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.graph.nodes import Entry, Node

_COPIES = ("_copy", "BlockGrad", "MakeLoss", "make_loss")


def _input_instead(node: Node, _around: Surroundings) -> Sequence[Entry] | None:
    settings = vars(node.params)
    is_idle_dropout = node.op_name == "Dropout" and settings["mode"] == "training" and settings["seed"] is None
    return node.inputs if node.op_name in _COPIES or is_idle_dropout else None


def without_identities(graph: Graph) -> Graph:
    return rewritten(graph, _input_instead)
