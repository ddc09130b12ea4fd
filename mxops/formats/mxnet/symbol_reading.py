"""Building a graph from symbol JSON."""

import functools
from collections.abc import Collection, Mapping

import numpy as np

from mxops.base import attributes
from mxops.base.errors import brief, listed, naming, shortened
from mxops.base.params import Params
from mxops.base.shapes import PartialShape
from mxops.base.types import DType
from mxops.core.operator import Operator
from mxops.core.table import find_op
from mxops.formats.members import Member, Source, as_member
from mxops.formats.mxnet import codes, version_2
from mxops.formats.mxnet.symbol_records import (
    SEED,
    TRAINING,
    UNVERSIONED,
    VARIABLE,
    Document,
    Record,
    read_document,
)
from mxops.formats.mxnet.symbol_upgrades import RENAMED, implied_inputs, upgraded_attrs
from mxops.graph.limits import MAX_NODE_OUTPUTS, require_at_most, require_few_outputs
from mxops.graph.nodes import Entry, Node
from mxops.graph.symbols import Symbol

_LONGEST_PROBLEM = 300


def load_symbol(path: Source) -> Symbol:
    """Read a `-symbol.json` file that any MXNet, or `Symbol.save`, wrote.

    Operators that mxops lacks are kept, so that the graph can be listed, cut before them and saved again.

    Parameters
    ----------
    path : str, path or binary file
        The file.

    Returns
    -------
    Symbol
        The graph's outputs.

    Raises
    ------
    ValueError
        If the file is damaged or foreign, or beyond the limits in docs/formats.md.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mxops.exp(mxops.Variable("x"), name="grown").save(f"{folder}/m-symbol.json")
    ...     mxops.load_symbol(f"{folder}/m-symbol.json")
    <Symbol grown_output>
    """
    return read_symbol(as_member(path))


def read_symbol(member: Member) -> Symbol:
    with member.open() as file, naming(member.name):
        return _build(read_document(file))


def _build(document: Document) -> Symbol:
    outputs_used = [1] * len(document.records)
    for links in (document.heads, *(record.inputs for record in document.records)):
        for position, output in links:
            outputs_used[position] = max(outputs_used[position], output + 1)
    nodes: list[Node] = []
    outputs, parsed = 0, dict[object, Params]()
    for record, used in zip(document.records, outputs_used, strict=True):
        inputs = [Entry(nodes[position], output) for position, output in record.inputs]
        record.op = RENAMED.get(record.op, record.op)
        if document.version >= version_2.FIRST_VERSION:
            version_2.respell(record)
        inputs += implied_inputs(record, document.version)
        record.attrs = upgraded_attrs(record, inputs, document.version, _takes_any_key(record))
        if document.version == UNVERSIONED:
            _require_scalar(record)
        if record.op == VARIABLE:
            nodes.append(_variable(record, used, document.is_np_shape))
        else:
            nodes.append(_call(record, tuple(inputs), used, document.is_np_shape, parsed))
        outputs += nodes[-1].num_outputs
        require_few_outputs(outputs)
    return Symbol(Entry(nodes[position], output) for position, output in document.heads)


def _parameter_names(record: Record) -> Collection[str] | None:
    op = find_op(record.op)
    return op.params.__dataclass_fields__ if op else None


def _takes_any_key(record: Record) -> bool:
    """Users may put attributes of their own on a variable, and on an operator that has no parameters."""
    return record.op == VARIABLE or _parameter_names(record) == {}


def _require_scalar(record: Record) -> None:
    """Some files from 2015 have lost their scalars. Only later ones may leave out a scalar because it is 1."""
    if "is_int" in (_parameter_names(record) or ()) and "scalar" not in record.attrs:
        raise ValueError(f"the file is damaged: node {brief(record.name)} ({record.op}) has no scalar")


def _hidden(attrs: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in attrs.items() if key.startswith("__") and key.endswith("__")}


@functools.lru_cache(maxsize=256)
def _read_shape(text: object, is_np_shape: bool) -> PartialShape:
    """-1 is an unknown extent. Outside NumPy-shape mode so is 0, and no axes at all is an unknown rank."""
    extents = attributes.optional(attributes.tuple_of(attributes.optional(attributes.at_least(-1))))(text)
    if extents is None or not (extents or is_np_shape):
        return None
    return tuple(None if extent == -1 or (extent == 0 and not is_np_shape) else extent for extent in extents)


def _read_dtype_code(text: object) -> DType | None:
    code = attributes.integer(text)
    if code == codes.BFLOAT16:
        return np.dtype(np.float32)  # as load_params reads its value
    if code != -1 and code not in codes.DTYPES:
        raise ValueError(f"is {code}, which is no dtype's code")
    return codes.DTYPES.get(code)


def _variable(record: Record, outputs_used: int, is_np_shape: bool) -> Node:
    attrs = dict(record.attrs)
    with naming(f"variable {shortened(record.name)!r}"):
        if record.inputs or outputs_used > 1:
            raise ValueError("a variable has no inputs and one output")
        shape = attributes.named("__shape__", lambda text: _read_shape(text, is_np_shape), attrs.pop("__shape__", None))
        dtype = attributes.named("__dtype__", _read_dtype_code, attrs.pop("__dtype__", "-1"))
        if codes.NAMED_DTYPE in attrs:
            dtype = attributes.named(codes.NAMED_DTYPE, attributes.dtype, attrs.pop(codes.NAMED_DTYPE))
    return Node(record.name, attrs=attrs, shape=shape, dtype=dtype)


def _call(
    record: Record, inputs: tuple[Entry, ...], outputs_used: int, is_np_shape: bool, parsed: dict[object, Params]
) -> Node:
    """A call that cannot be run is kept as text, so that the rest of its graph stays of use.

    Calls that are alike share their parameters through `parsed`.
    """
    problem = None
    if op := find_op(record.op):
        try:
            if (key := (op, len(inputs), outputs_used, *record.attrs.items())) not in parsed:
                parsed[key] = _read_params(op, record, inputs, outputs_used, is_np_shape)
            kept = record.attrs if _takes_any_key(record) else _hidden(record.attrs)
            return Node(record.name, op, parsed[key], inputs, kept)
        except (ValueError, TypeError, OverflowError) as error:
            problem = shortened(str(error), _LONGEST_PROBLEM)
    return Node(
        record.name,
        inputs=inputs,
        attrs=record.attrs,
        foreign_op=record.op,
        foreign_outputs=outputs_used,
        problem=problem,
    )


def _check_counts(op: Operator, attrs: Mapping[str, object], inputs: int) -> None:
    """These are checked first, because naming the inputs and outputs takes as long as they say."""
    for key in {"num_args", "num_outputs"}.intersection(attrs, op.params.__dataclass_fields__):
        count = attributes.named(key, attributes.integer, attrs[key])
        # A backward operator has its forward one's parameters, with inputs and outputs changing places.
        if key != ("num_outputs" if op.is_backward else "num_args"):
            require_at_most(MAX_NODE_OUTPUTS, count, "outputs", "it")
        elif count > inputs:
            raise ValueError(f"{key} is {count}, but it has {inputs} inputs")


def _read_params(
    op: Operator, record: Record, inputs: tuple[Entry, ...], outputs_used: int, is_np_shape: bool
) -> Params:
    attrs: dict[str, object] = dict(record.attrs)
    given = len(inputs)
    _check_counts(op, attrs, given)
    if op.name in ("_zeros", "_ones", "_full"):
        attrs["shape"] = _read_shape(record.attrs.get("shape", "()"), is_np_shape)
    if op.always_draws and not op.inputs and "shape" in attrs:
        attrs["shape"] = _read_shape(attrs["shape"], is_np_shape)
    if "seed" in op.scalar_positions and SEED in attrs:
        attrs["seed"] = attrs[SEED]
    if "BatchNorm" in op.name and TRAINING in attrs:
        attrs["training"] = attrs[TRAINING]
    if ("Embedding" in op.name or op.name == "amp_cast") and attrs.get("dtype") == "bfloat16":
        attrs["dtype"] = "float32"  # as load_params reads weights
    params = op.params_for(attrs, inputs)
    names, outputs = op.inputs_for(params), op.outputs_for(params)
    if len(names) != given:
        raise ValueError(f"it has {given} inputs, but takes {len(names)} ({listed(names)})")
    if outputs_used > outputs:
        raise ValueError(f"its output {outputs_used - 1} is used, but it has only {outputs}")
    return params
