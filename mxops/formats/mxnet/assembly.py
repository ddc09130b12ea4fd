"""Putting a stored graph and its stored weights together."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence

from mxops.base.errors import brief, listed, shortened
from mxops.base.shapes import Extents
from mxops.formats.arrays import StoredArray, StoredArrays
from mxops.graph.inputs import variables_of
from mxops.graph.nodes import topological_order
from mxops.graph.symbols import Group, Symbol

_WEIGHT_NAME = re.compile(r"(?:\A|[_.])(weight|bias|gamma|beta|parameters|(moving|running)_(mean|var))\Z")


def weights_for(symbol: Symbol, stored: StoredArrays) -> dict[str, StoredArray]:
    """The stored arrays that belong to the graph's variables, without the prefixes that checkpoints have."""
    if not stored:
        return {}
    if isinstance(stored, list):
        raise ValueError("its arrays have no names, so they cannot be matched with the graph's variables")
    names = variables_of(symbol)
    found = ((name, stored.get(key)) for name in names for key in (name, f"aux:{name}", f"arg:{name}"))
    weights = {name: value for name, value in found if value is not None}
    if not weights:
        raise ValueError(
            f"none of its arrays ({listed(stored, 3)}) is a variable of the graph "
            f"({listed(names, 3)}); from Gluon, use the two files of export(), not that of save_parameters()"
        )
    return weights


def _inner_output(internals: Symbol, name: str) -> Symbol:
    try:
        return internals[name]
    except ValueError:
        names = internals.list_outputs()
        if name in names:
            raise
        # People often give the layer's name.
        near = difflib.get_close_matches(shortened(f"{name}_output"), names, cutoff=0.9)
        near = near or difflib.get_close_matches(shortened(name), names)
        hint = f"did you mean {listed(near)}?" if near else f"from the last back, there are {listed(names[::-1])}"
        raise ValueError(f"there is no output {brief(name)}; {hint}") from None


def cut(symbol: Symbol, outputs: str | Sequence[str] | None) -> Symbol:
    if outputs is None:
        return symbol
    names = [outputs] if isinstance(outputs, str) else outputs
    if not (isinstance(names, Sequence) and names and all(isinstance(name, str) for name in names)):
        raise TypeError(f"outputs must be one name or a list of names, not {brief(outputs)}")
    internals = symbol.get_internals()
    return Group([_inner_output(internals, name) for name in names])


def like_weights(symbol: Symbol, names: Collection[str]) -> list[str]:
    """Those of these variables that are called like a layer's weight, or that a layer takes as one."""
    taken = {
        entry.node.name
        for node in topological_order(symbol._entries)
        if node.op and node.params
        for entry, role in zip(node.inputs, node.op.inputs_for(node.params), strict=True)
        if entry.node.is_variable and _WEIGHT_NAME.search(role)
    }
    return [name for name in names if name in taken or _WEIGHT_NAME.search(name)]


def declare_shapes(symbol: Symbol, shapes: Mapping[str, Extents]) -> None:
    """Of the variables that declare none. It changes the graph, which must be freshly read."""
    for node in topological_order(symbol._entries) if shapes else ():
        if node.is_variable and node.shape is None:
            node.shape = shapes.get(node.name)
