"""Symbol JSON of any generation as plain records, checked for structure and with no knowledge of operators."""

import json
import os
import re
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, TypeAlias, TypeVar

from mxops.base.errors import brief, naming
from mxops.formats.files import HEAD_BYTES, recognise
from mxops.graph.limits import MAX_NODE_OUTPUTS, MAX_NODES, require_at_most

T = TypeVar("T")
Link: TypeAlias = tuple[int, int]  # a node's position, and one of its outputs

VARIABLE = "null"
# Holds a control-flow node's bodies, as JSON text, among its attributes until the node is written again.
SUBGRAPHS = "__subgraphs__"
# Holds a node's seed, which is no parameter in MXNet.
SEED = "__seed__"
# Likewise for BatchNorm's `training`.
TRAINING = "__training__"
# The version of a file that states none, and so is older than all that do.
UNVERSIONED = 0

MAX_BYTES = 1 << 29
# Of lists and objects in a control-flow node's bodies. A body within a body takes four.
MAX_NESTING = 128

# So much of a file is read before the rest, to tell whether it is a graph at all.
_OPENING_BYTES = 1 << 16
_GRAPH_KEY = re.compile(r'"(nodes|arg_nodes|node_row_ptr|heads)"')
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


@dataclass
class Record:
    op: str
    name: str
    attrs: dict[str, str]
    inputs: list[Link]


class Document(NamedTuple):
    records: list[Record]
    heads: list[Link]
    version: int
    is_np_shape: bool


def read_document(file: BinaryIO) -> Document:
    opening = file.read(_OPENING_BYTES)
    _check_kind(opening)
    require_at_most(MAX_BYTES, file.seek(0, os.SEEK_END), "bytes", "the file")
    file.seek(0)
    try:
        top = json.loads(file.read(), strict=False)  # MXNet leaves most control characters unescaped
    except RecursionError:
        raise ValueError(f"it is nested far more than {MAX_NESTING} levels deep, the most that is supported") from None
    except ValueError as error:
        raise ValueError(f"not a symbol file, or a truncated one: it is not valid JSON ({error})") from None
    if "nodes" not in top:
        raise ValueError('not a symbol file: it is JSON, but has no "nodes"')
    nodes = _member(top, "nodes", list)
    require_at_most(MAX_NODES, len(nodes), "nodes", "the graph")
    records = []
    for position, node in enumerate(nodes):
        with naming(f"node {position}"):
            records.append(_read_record(node, position))
    heads = [_read_link(head, len(records)) for head in _member(top, "heads", list)]
    if not heads:
        raise ValueError("the graph has no outputs")
    marks = _member(top, "attrs", dict, {})
    version, is_np_shape = _read_mark(marks, "mxnet_version", UNVERSIONED), _read_mark(marks, "is_np_shape", 0)
    return Document(records, heads, version, bool(is_np_shape))


def _check_kind(opening: bytes) -> None:
    if kind := recognise(opening[:HEAD_BYTES]):
        raise ValueError(f"not a symbol file: it is {kind}")
    text = opening.decode(json.detect_encoding(opening), "replace")
    if not text.lstrip().startswith("{"):
        raise ValueError(f"not a symbol file: it starts with {opening[:8]!r}, and not with a JSON object")
    if len(opening) == _OPENING_BYTES and not _GRAPH_KEY.search(text):
        raise ValueError(f'not a symbol file: it has no "nodes" in its first {_OPENING_BYTES} bytes')


def _nesting(value: object) -> int:
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [item for held in containers for item in (held.values() if isinstance(held, dict) else held)]
    return depth


def _member(owner: dict[str, object], key: str, kind: type[T], default: T | None = None) -> T:
    value = owner.get(key, default)
    if not isinstance(value, kind):
        found = f"not {brief(value)}" if key in owner else "but is missing"
        raise ValueError(f"{brief(key)} must be {_KINDS[kind]}, {found}")
    return value


def _read_mark(marks: dict[str, object], key: str, default: int) -> int:
    match marks.get(key, ["int", default]):
        case [str(), int(value)]:
            return value
        case other:
            raise ValueError(f'{key!r} must be like ["int", 1], not {brief(other)}')


def _read_link(link: object, nodes_before: int) -> Link:
    if not isinstance(link, list) or len(link) not in (2, 3) or any(type(number) is not int for number in link):
        raise ValueError(f"an input or head must be two or three integers, not {brief(link)}")
    if not 0 <= link[0] < nodes_before:
        raise ValueError(f"node {link[0]} is referred to, but only {nodes_before} come before")
    if not 0 <= link[1] < MAX_NODE_OUTPUTS:
        raise ValueError(f"node {link[0]} has no output {link[1]}")
    return link[0], link[1]


def _read_record(node: object, position: int) -> Record:
    if not isinstance(node, dict):
        raise ValueError(f"a node must be an object, not {brief(node)}")
    # Each generation has its own key, and a node may have two of them.
    groups = [_member(node, key, dict, {}) for key in ("param", "attr", "attrs")]
    attrs = {key: _member(group, key, str) for group in groups for key in group}
    attrs.pop(SUBGRAPHS, None)
    if subgraphs := _member(node, "subgraphs", list, []):
        require_at_most(MAX_NESTING, _nesting(subgraphs), "levels of nesting", "its body")
        attrs[SUBGRAPHS] = json.dumps(subgraphs)
    inputs = [_read_link(link, position) for link in _member(node, "inputs", list)]
    return Record(_member(node, "op", str), _member(node, "name", str), attrs, inputs)
