"""A graph for prediction: loss heads give way to what they compute going forward, so that labels drop out."""

from collections.abc import Mapping, Sequence

from mxops.graph.nodes import Entry, Node, topological_order
from mxops.graph.passes.rewriting import call, rewritten

LOSS_HEADS = ("SoftmaxOutput", "LogisticRegressionOutput", "LinearRegressionOutput", "MAERegressionOutput")

_LOSS_HEADS = ("SoftmaxOutput", "LogisticRegressionOutput", "LinearRegressionOutput", "MAERegressionOutput")


def _softmax(name: str, data: Entry, params: Mapping[str, object]) -> Entry:
    if params["multi_output"] or params["preserve_shape"]:
        return call("softmax", name, data, axis=1 if params["multi_output"] else -1)
    rows = call("softmax", name, call("Flatten", name, data))
    return call("reshape_like", name, rows, data)


def _without_label(node: Node) -> Node:
    match node.op and node.op.name:
        case "SoftmaxOutput":
            return _softmax(node.name, node.inputs[0], vars(node.params)).node
        case "LogisticRegressionOutput":
            return call("sigmoid", node.name, node.inputs[0]).node
        case "LinearRegressionOutput" | "MAERegressionOutput":
            return call("BlockGrad", node.name, node.inputs[0]).node
        case _:
            return node


def for_prediction(entries: Sequence[Entry]) -> list[Entry]:
    has_head = any(node.op_name in _LOSS_HEADS for node in topological_order(entries))
    return rewritten(entries, _without_label) if has_head else list(entries)
