"""NumPy's functions as steps on a tape.

NumPy itself computes each value. A rule gives one operand's gradient from the head `g`, in NumPy's syntax, so on traced
values it is recorded in turn: that is every higher order. The tape sums its result over broadcast axes, and casts it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn, TypeAlias

import numpy as np

from mxops.autodiff.tape import ESCAPED, Edge, Function, Tracer, Value, link_if_view
from mxops.base.arrays import read_array
from mxops.base.types import DType
from mxops.sparse.storage import is_sparse

# A function, and the positions of the arguments that it reads after the head.
Rule: TypeAlias = tuple[Function, Sequence[int]]

_OUT, _SHAPE = -1, -2
_READY = frozenset([np.ndarray, float, int, bool, *np.sctypeDict.values()])


def _holds_traced(value: object) -> bool:
    return isinstance(value, Tracer) or (isinstance(value, list | tuple) and any(map(_holds_traced, value)))


def operand(value: Value) -> Value:
    """A traced value, a scalar or a plain array. A list with traced values in it is stacked."""
    if type(value) in _READY or isinstance(value, Tracer):
        return value
    if _holds_traced(value):
        return np.stack(list(map(operand, value)))
    if isinstance(value, np.matrix):
        raise TypeError("np.matrix gives * and ** other meanings, so it cannot meet a traced value; call np.asarray")
    return read_array(value, "an operand beside a traced value")


def array_operand(value: Value) -> Value:
    """Like `operand`, but with a shape and a dtype."""
    value = operand(value)
    return value if hasattr(value, "shape") else np.asarray(value)


def _refuse_sparse(*_args: object) -> NoReturn:
    raise TypeError("NumPy's functions cannot be traced on sparse values; use mxops.dot, or mxops.cast_storage first")


def _check_kinds(name: str, given: DType, result: DType) -> None:
    if given.kind in "iu" and result.kind == "f":
        raise TypeError(
            f"{name}: a traced value has dtype {given}, so its gradient would be cut to whole numbers; "
            "differentiate with respect to floats, such as 3.0, or use mxops.block_grad to get a constant"
        )
    if result.kind not in ("f" if given.kind == "f" else "iu"):
        raise TypeError(f"{name}: a traced {given} value cannot become {result}, since its gradient would be lost")


def recorded(
    name: str, forward: Function, rules: Sequence[Rule], *, may_view: bool = False, on_sparse: Function = _refuse_sparse
) -> Function:
    """`forward` for traced values. Its first arguments are operands, with a rule each; the rest are settings."""
    operands = range(len(rules))

    def apply(*args: Value) -> Value:
        tape = None
        for arg in args:
            if isinstance(arg, Tracer) and (tape is None or arg._tape.level > tape.level):
                tape = arg._tape
        if tape is None:
            return forward(*args)
        if not tape.is_recording:
            raise ValueError(f"{name}: {ESCAPED}")
        values, traced, compute = list(args), [], forward
        for position in operands:
            value = args[position]
            if isinstance(value, Tracer) and value._tape is tape:
                value = values[position] = value._value
                traced.append(position)
            if type(value) not in _READY:
                if isinstance(value, Tracer):
                    compute = apply
                elif is_sparse(value):
                    return on_sparse(*args)
                else:
                    return apply(*args[:position], operand(value), *args[position + 1 :])
        if not traced:
            raise TypeError(f"{name}: only the data can be traced, not a shape, an axis or another setting")
        out = compute(*values)
        edges: list[Edge] = []
        for position in traced:
            value, (rule, reads), kept = values[position], rules[position], []
            if value.dtype is not out.dtype:
                _check_kinds(name, value.dtype, out.dtype)
            for at in reads:
                kept.append(tape.kept(args[at]) if at >= 0 else out if at == _OUT else value.shape)
            edges.append((args[position]._slot, rule, kept, value.shape, value.dtype))
        slot = next(tape.slots)
        tape.records.append((slot, edges))
        result = tape.kind(out, tape, slot, False)
        if may_view and type(out) is not out.dtype.type:
            link_if_view(result, args[0], apply, args[1:])
        return result

    return apply


def primitive(
    forward: Function, parameters: str, *rules: Function, may_view: bool = False, on_sparse: Function = _refuse_sparse
) -> Function:
    """`recorded`, where the names of a rule's parameters say what the tape must keep for it.

    They are among `parameters`, the names of `forward`'s arguments; or `out`; or `shape`, that of the rule's operand.
    """
    places = {"out": _OUT, "shape": _SHAPE} | {name: at for at, name in enumerate(parameters.split())}
    reads = [[places[name] for name in rule.__code__.co_varnames[1 : rule.__code__.co_argcount]] for rule in rules]
    name = forward.__name__.lstrip("_")
    return recorded(name, forward, list(zip(rules, reads, strict=True)), may_view=may_view, on_sparse=on_sparse)
