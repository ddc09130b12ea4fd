"""The text that `mxops inspect` prints."""

import collections
import keyword
import math
import shlex
from collections.abc import Mapping, Sequence

from mxops.base.errors import REFUSALS, brief
from mxops.base.shapes import PartialShape, Shapes
from mxops.formats.arrays import StoredArray, StoredArrays
from mxops.formats.terminal import in_columns
from mxops.graph.examples import working_shapes
from mxops.graph.exclusions import exclusion_of, explanations
from mxops.graph.inputs import InputReader, variables_of
from mxops.graph.limits import LimitError
from mxops.graph.nodes import Node, topological_order
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.symbols import Symbol
from mxops.sparse.storage import storage_of


def _section(title: str, rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in in_columns(rows))] if rows else []


def _shape_text(shape: PartialShape) -> str:
    return "" if shape is None else str(shape).replace("None", "?")


def _array_row(name: str, value: "StoredArray | None") -> list[str]:
    if value is None:
        return [name, "no value", "", ""]
    storage = storage_of(value)
    return [name, _shape_text(value.shape), str(value.dtype), "" if storage == "default" else storage]


def describe_arrays(arrays: StoredArrays) -> list[str]:
    named = arrays if isinstance(arrays, dict) else {f"[{position}]": value for position, value in enumerate(arrays)}
    values = sum(math.prod(value.shape) for value in named.values() if value is not None)
    rows = [_array_row(name, value) for name, value in named.items()]
    return _section(f"parameters ({values:,} values)", rows) or ["no arrays"]


def _mark(node: Node) -> str:
    if node.problem:
        return f"CANNOT RUN: node {brief(node.name)}: {node.problem}"
    exclusion = exclusion_of(str(node.foreign_op))
    return f"not supported: {exclusion.kind}" if exclusion else "MISSING"


def _operator_rows(nodes: Sequence[Node]) -> list[list[str]]:
    counts = collections.Counter(str(node.op_name) for node in nodes if not node.is_variable)
    marks = {node.op_name: _mark(node) for node in nodes if node.foreign_op is not None}
    return [[name, str(counts[name]), marks.get(name, "")] for name in sorted(counts, key=str.lower)]


def _inferred_shapes(
    symbol: Symbol, nodes: Sequence[Node], given: Mapping[str, PartialShape]
) -> tuple[dict[str, PartialShape], Shapes, list[str]]:
    """Of the variables and of the outputs, and why, if no more is known than what is declared."""
    try:
        arguments, outputs, states = symbol.infer_shape_partial(given)
    except LimitError:
        raise
    except REFUSALS as error:
        declared = {node.name: given.get(node.name, node.shape) for node in nodes if node.is_variable}
        is_runnable = all(node.foreign_op is None for node in nodes)
        return declared, [None] * len(symbol), [f"the shapes do not fit: {error}"] if is_runnable else []
    return dict(zip(variables_of(symbol), [*arguments, *states], strict=True)), outputs, []


def _shapes_of(weights: Mapping[str, StoredArray] | None) -> dict[str, PartialShape]:
    return {name: value.shape for name, value in (weights or {}).items()}


def describe_call(
    symbol: Symbol,
    weights: Mapping[str, StoredArray],
    shapes: Mapping[str, PartialShape],
    loading: str,
    running: str,
) -> list[str]:
    """`loading` is the Python that opens the model, and `running` the command that runs it, but for its inputs."""
    if any(node.foreign_op is not None for node in topological_order(symbol._entries)):
        return []
    reader = InputReader(symbol, {name: value.dtype for name, value in weights.items()})
    given = {name: shape for name, shape in {**_shapes_of(weights), **shapes}.items() if name in reader.graph.arguments}
    found, dtypes = working_shapes(reader.graph, given, reader.names), dict(reader.weights)
    for name in reader.names:
        if (dtype := reader.fitting_dtype(name, dtypes)) is not None:
            dtypes[name] = dtype
    if found is None or not dtypes.keys() >= found.keys():
        return ["no call that works was found; --shape NAME=EXTENTS tries an input's shape"]
    arrays = {name: f"np.ones({found[name]}, '{dtypes[name]}')" for name in reader.names}
    if all(name.isidentifier() and not keyword.iskeyword(name) for name in arrays):
        arrays = {name: f"{name}={array}" for name, array in arrays.items()}
    files = [shlex.quote(f"{name}.npy") for name in reader.names]
    lines = [f"model = {loading}", f"outputs = model({', '.join(arrays.values())})"]
    return [
        *_section("a call that works", [[line] for line in lines]),
        *_section("from files", [[" ".join([running, *files])]] if files else []),
    ]


def describe_graph(
    symbol: Symbol, weights: Mapping[str, StoredArray] | None, shapes: Mapping[str, PartialShape] | None = None
) -> list[str]:
    """Only the weights can tell a graph's inputs from its parameters. `shapes` are those of some inputs."""
    nodes = topological_order(symbol._entries)
    needed = variables_of(Symbol(for_prediction(symbol._entries)))
    variables, outputs, misfit = _inferred_shapes(symbol, nodes, {**_shapes_of(weights), **(shapes or {})})
    unstored = dict.fromkeys(name for name in variables if name not in (weights or {}))
    inputs = [[name, _shape_text(variables[name])] for name in needed if name in unstored]
    labels = unstored.keys() - needed
    lacking = sorted({node.foreign_op for node in nodes if node.foreign_op is not None})
    return [
        *_section(
            "inputs and parameters (add the .params file to tell which)" if weights is None else "inputs", inputs
        ),
        *_section("labels (not needed to predict)", [[name] for name in unstored if name in labels]),
        *_section("outputs", [[name, _shape_text(y)] for name, y in zip(symbol.list_outputs(), outputs, strict=True)]),
        *(describe_arrays(dict(weights)) if weights else []),
        *_section("operators", _operator_rows(nodes)),
        f"mxops cannot run: {', '.join(lacking)}" if lacking else "mxops has every operator of this graph",
        *explanations(lacking),
        *misfit,
    ]
