"""A border of zeros in front of a convolution becomes that convolution's own."""

import dataclasses
from collections.abc import Sequence

from mxops.frozen.graph import Graph, Surroundings, rewritten
from mxops.graph.nodes import Entry, Node
from mxops.ops.nn.convolution_entries import ConvolutionParams
from mxops.ops.nn.windows import is_channels_last


def _padded_by_itself(node: Node, _around: Surroundings) -> Sequence[Entry] | None:
    if node.op_name != "Convolution" or (pad := node.inputs[0].node).op_name != "Pad":
        return None
    params, border = node.params, vars(pad.params)
    assert isinstance(params, ConvolutionParams)
    before, after = border["pad_width"][::2], border["pad_width"][1::2]
    is_even = before == after and len(before) == len(params.kernel) + 2 and not any(before[:2])
    if border["mode"] != "constant" or border["constant_value"] or not is_even or is_channels_last(params.layout):
        return None
    total = tuple(own + added for own, added in zip(params.filled(params.pad, 0), before[2:], strict=True))
    inputs = (pad.inputs[0], *node.inputs[1:])
    return dataclasses.replace(node, params=dataclasses.replace(params, pad=total), inputs=inputs).outputs()


def without_pads(graph: Graph) -> Graph:
    return rewritten(graph, _padded_by_itself)
