"""Reductions, running sums and sorting."""

from collections.abc import Callable, Sequence

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import filled, product, reduced, reshape, vector
from mxops.formats.onnx.table import Translator, translate, translates
from mxops.formats.onnx.values import INT64, Value, cast, constant, op, ops


def _axes(x: Value, listed: Sequence[int] | None, exclude: bool = False) -> list[int]:
    named = {axis % x.ndim for axis in listed or ()}
    return [axis for axis in range(x.ndim) if not named or (axis in named) != exclude]


def _reduced(kind: str, x: Value, ndim: int, axes: list[int], keepdims: bool) -> Value:
    """A result with no axis gets one."""
    y = reduced(kind, x, axes, keepdims)
    return y if ndim > (0 if keepdims else len(axes)) else reshape(y, [1])


def _reduction(kind: str, term: Callable[[Value], Value] = lambda x: x) -> Translator:
    return lambda p, x: _reduced(kind, term(x), x.ndim, _axes(x, p.axis, p.exclude), p.keepdims)


@translates("norm")
def _norm(p: OwnParams, x: Value) -> Value:
    wide = cast(x, np.promote_types(x.dtype, p.out_dtype or x.dtype))
    total = _reduced("Sum", op("Abs", wide) if p.ord == 1 else wide * wide, x.ndim, _axes(x, p.axis), p.keepdims)
    return total if p.ord == 1 else op("Sqrt", total)


@translates("moments")
def _moments(p: OwnParams, x: Value) -> list[Value]:
    axes = _axes(x, p.axes)
    gaps = x - reduced("Mean", x, axes)
    return [_reduced("Mean", term, x.ndim, axes, p.keepdims) for term in (x, gaps * gaps)]


def _along(x: Value, axis: int | None) -> tuple[Value, int]:
    """With no axis, the data is flattened."""
    return (reshape(x, [product(x.extents)]), 0) if axis is None else (x, axis)


def _extreme(kind: str, x: Value, axis: int | None, keepdims: bool) -> Value:
    rows, along = _along(x, axis)
    found = op(kind, rows, axis=along, keepdims=int(keepdims or axis is None or x.ndim == 1))
    return reshape(found, [1] * x.ndim) if axis is None and keepdims and x.ndim else found


def _ranked(p: OwnParams, x: Value, count: int = 0) -> list[Value]:
    """The items and their places. A count of 0 or less is all."""
    rows, axis = _along(x, p.axis)
    extent = product(x.extents) if p.axis is None else x.extents[axis]
    return ops("TopK", 2, rows, vector([count if count > 0 else extent]), axis=axis, largest=int(not p.is_ascend))


@translates("topk")
def _topk(p: OwnParams, x: Value) -> list[Value]:
    items, places = _ranked(p, x, p.k)
    if p.ret_typ == "mask":
        blank = filled([product(x.extents)] if p.axis is None else x.extents, 0, x.dtype)
        ones = op("Expand", constant(1, x.dtype), op("Shape", places))
        return [reshape(op("ScatterElements", blank, places, ones, axis=p.axis or 0), x.extents)]
    return {"value": [items], "indices": [places], "both": [items, places]}[p.ret_typ]


@translates("cumsum")
def _cumsum(p: OwnParams, x: Value) -> Value:
    rows, axis = _along(x, p.axis)
    return op("CumSum", cast(rows, p.dtype or (INT64 if x.dtype == bool else x.dtype)), axis)


translate(
    {
        **{name: _reduction(name.title()) for name in ("sum", "mean", "max", "min", "prod")},
        "nansum": _reduction("Sum", lambda x: op("Where", op("Equal", x, x), x, 0)),
        "nanprod": _reduction("Prod", lambda x: op("Where", op("Equal", x, x), x, 1)),
        "_square_sum": _reduction("Sum", lambda x: x * x),
        "argmax": lambda p, x: _extreme("ArgMax", x, p.axis, p.keepdims),
        "argmin": lambda p, x: _extreme("ArgMin", x, p.axis, p.keepdims),
        "argmax_channel": lambda _, x: _extreme("ArgMax", x, 1, False),
        "sort": lambda p, x: _ranked(p, x)[0],
        "argsort": lambda p, x: _ranked(p, x)[1],
    }
)
