"""Writing a graph as MXNet 1.9.1's symbol JSON. docs/formats.md says what is written, which holds for good."""

import dataclasses
import json
import os
from collections.abc import Iterable, Sequence

from mxops.base.dtypes import merge_dtypes
from mxops.base.errors import naming
from mxops.base.params import Params
from mxops.base.shapes import PartialShape, merge
from mxops.formats.files import FilePath, replacing
from mxops.formats.mxnet import codes
from mxops.formats.mxnet.forms import in_mxnet_form
from mxops.formats.mxnet.symbol_records import SUBGRAPHS, VARIABLE
from mxops.graph.limits import require_few_outputs
from mxops.graph.nodes import Entry, Node, topological_order
from mxops.graph.passes.rewriting import rewritten
from mxops.graph.symbols import Symbol

_MXNET_VERSION = 10901


def symbol_json(symbol: Symbol) -> str:
    heads = rewritten(_with_one_node_a_variable(symbol._entries), in_mxnet_form)
    # MXNet does not understand \u escapes.
    return json.dumps(_document(heads), indent=2, ensure_ascii=False)


def save_symbol(symbol: Symbol, path: FilePath) -> None:
    with naming(os.fspath(path)):
        content = symbol_json(symbol).encode()
        with replacing(path) as file:
            file.write(content + b"\n")


Symbol._write = save_symbol


def _with_one_node_a_variable(heads: Sequence[Entry]) -> list[Entry]:
    """To MXNet, two variables with one name would be two arguments."""
    variables: dict[str, Node] = {}

    def unite(node: Node) -> Node:
        if not node.is_variable:
            return node
        first = variables.setdefault(node.name, node)
        first.shape = merge(first.shape, node.shape, node.label)
        first.dtype = merge_dtypes(first.dtype, node.dtype, node.label)
        first.attrs = {**node.attrs, **first.attrs}
        return first

    return rewritten(heads, unite)


def _document(heads: Sequence[Entry]) -> dict[str, object]:
    nodes = topological_order(heads)
    require_few_outputs(sum(node.num_outputs for node in nodes))
    positions = {node: position for position, node in enumerate(nodes)}
    is_np_shape = any(shape is not None and (not shape or 0 in shape) for shape in map(_stated_shape, nodes))

    def links(entries: Iterable[Entry]) -> list[list[int]]:
        return [[positions[node], output, 0] for node, output in entries]

    def record(node: Node) -> dict[str, object]:
        with naming(node.label):
            attrs = _attrs(node, is_np_shape)
        subgraphs = json.loads(attrs.pop(SUBGRAPHS, "[]"))
        return {
            "op": VARIABLE if node.is_variable else node.op_name,
            "name": node.name,
            **({"attrs": dict(sorted(attrs.items()))} if attrs else {}),
            "inputs": links(node.inputs),
            **({"subgraphs": subgraphs} if subgraphs else {}),
        }

    return {
        "nodes": list(map(record, nodes)),
        "arg_nodes": [positions[node] for node in nodes if node.is_variable],
        "heads": links(heads),
        "attrs": {"mxnet_version": ["int", _MXNET_VERSION], **({"is_np_shape": ["int", 1]} if is_np_shape else {})},
    }


def _stated_shape(node: Node) -> PartialShape:
    """The shape whose spelling depends on the file's mode, if the node has one."""
    return vars(node.params).get("shape") if node.params and not node.inputs else node.shape


def _attrs(node: Node, is_np_shape: bool) -> dict[str, str]:
    attrs = {**node.attrs, **(_param_texts(node.params) if node.params else {})}
    if (shape := _stated_shape(node)) is not None:
        unknown = -1 if is_np_shape else 0
        extents = tuple(unknown if extent is None else extent for extent in shape)
        attrs["__shape__" if node.is_variable else "shape"] = _text(extents)
    if node.dtype in codes.WRITABLE_CODES:
        attrs["__dtype__"] = str(codes.WRITABLE_CODES[node.dtype])
    elif node.dtype is not None:
        attrs[codes.NAMED_DTYPE] = node.dtype.name
    return attrs


def _param_texts(params: Params) -> dict[str, str]:
    """Defaults are left out, so that an MXNet older than a parameter still reads the file.

    A scalar never is, since its absence is how damaged files look.
    """
    texts = {}
    for field in dataclasses.fields(params):
        text = _text(getattr(params, field.name))
        if field.name == "scalar" or field.default is dataclasses.MISSING or text != _text(field.default):
            texts[field.name] = text
    return texts


def _text(value: object) -> str:
    if isinstance(value, complex):
        raise ValueError(f"the complex number {value} cannot be stored in a symbol file")
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))}{',' * (len(value) == 1)})"
    return str(value)
