"""Reshaping, transposing, joining, splitting and padding."""

import itertools
import operator
from collections.abc import Sequence

import numpy as np

from mxops.autodiff.functions.indexing import assigned, moving
from mxops.autodiff.primitives import Rule, array_operand, primitive, recorded
from mxops.autodiff.tape import Function, Value, underlying
from mxops.base.types import DType, Shape


def along(axis: int, ndim: int, part: slice | int) -> tuple[slice | int, ...]:
    """The index that takes `part` of one axis."""
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return (slice(None),) * (axis % ndim) + (part,)


def _reshape(x: Value, extents: Shape, order: str) -> Value:
    return x.reshape(extents, order=order)


def _transpose(x: Value, axes: Shape | None) -> Value:
    return x.transpose(axes)


def _inverse(axes: Shape | None) -> Shape | None:
    return axes and tuple(sorted(range(len(axes)), key=lambda at: axes[at] % len(axes)))


def _restored(g: Value, order: str, shape: Shape) -> Value:
    return g.reshape(shape, order=order)


_reshaped = primitive(_reshape, "x extents order", _restored, may_view=True)
_raveled = primitive(np.ravel, "x order", _restored, may_view=True)
_transposed = primitive(_transpose, "x axes", lambda g, axes: g.transpose(_inverse(axes)), may_view=True)
_swapped = primitive(np.swapaxes, "x one other", lambda g, one, other: g.swapaxes(one, other), may_view=True)
_flipped = primitive(np.flip, "x axis", lambda g, axis: np.flip(g, axis), may_view=True)
_broadcast = primitive(np.broadcast_to, "x extents", lambda g: g, may_view=True)
_rolled = primitive(np.roll, "x shift axis", lambda g, shift, axis: np.roll(g, -np.array(shift, np.intp), axis))
_copied = primitive(np.copy, "x order", lambda g: g)
_padded_from_items = moving(np.pad)


def _read_order(order: str) -> str:
    if order not in ("C", "F"):
        raise ValueError(f"the order of a traced value's items must be 'C' or 'F', not {order!r}")
    return order


def reshape(a: Value, shape: Value = None, order: str = "C", *, newshape: Value = None) -> Value:
    return _reshaped(a, newshape if shape is None else shape, _read_order(order))


def _reshaping(function: Function) -> Function:
    """For a function that only adds or drops axes of one item."""
    return lambda a, *args, **keywords: a.reshape(function(underlying(a), *args, **keywords).shape)


def _for_each(function: Function) -> Function:
    one = _reshaping(function)
    return lambda *arrays: tuple(one(array_operand(a)) for a in arrays) if len(arrays) != 1 else one(arrays[0])


def moveaxis(a: Value, source: Value, destination: Value) -> Value:
    # Each axis of the probe has its own number as its extent.
    return a.transpose(np.moveaxis(np.empty(range(a.ndim)), source, destination).shape)


def broadcast_arrays(*args: Value) -> tuple[Value, ...]:
    arrays = list(map(array_operand, args))
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    return tuple(np.broadcast_to(array, shape) for array in arrays)


def meshgrid(*xi: Value, indexing: str = "xy") -> tuple[Value, ...]:
    lines = [array_operand(x).reshape(-1) for x in xi]
    grids = np.meshgrid(*(np.arange(line.size) for line in lines), indexing=indexing)  # type: ignore[call-overload]
    return tuple(line[grid] for line, grid in zip(lines, grids, strict=True))


def _joined(
    name: str, join: Function, arrays: list[Value], axis: int, ndim: int, parts: Sequence[slice | int]
) -> Value:
    rules: list[Rule] = [(operator.itemgetter(along(axis, ndim, part)), ()) for part in parts]
    return recorded(name, lambda *values: join(values, axis), rules)(*arrays)


def concatenate(arrays: Sequence[Value], axis: int | None = 0, *, dtype: DType | None = None) -> Value:
    parts = [array_operand(a) if dtype is None else array_operand(a).astype(dtype) for a in arrays]
    if axis is None:
        parts, axis = [part.reshape(-1) for part in parts], 0
    if not all(-part.ndim <= axis < part.ndim for part in parts):
        raise ValueError(f"concatenate: not all of the shapes {[part.shape for part in parts]} have an axis {axis}")
    ends = itertools.accumulate([part.shape[axis] for part in parts], initial=0)
    spans = list(itertools.starmap(slice, itertools.pairwise(ends)))
    return _joined("concatenate", np.concatenate, parts, axis, parts[0].ndim, spans)


def stack(arrays: Sequence[Value], axis: int = 0, *, dtype: DType | None = None) -> Value:
    parts = [array_operand(a) if dtype is None else array_operand(a).astype(dtype) for a in arrays]
    return _joined("stack", np.stack, parts, axis, parts[0].ndim + 1, range(len(parts)))


def hstack(tup: Sequence[Value]) -> Value:
    parts = [np.atleast_1d(array_operand(part)) for part in tup]
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1)


def column_stack(tup: Sequence[Value]) -> Value:
    return concatenate([part.reshape(-1, 1) if part.ndim < 2 else part for part in map(array_operand, tup)], 1)


def _depth(blocks: Value) -> int:
    return 1 + _depth(blocks[0]) if isinstance(blocks, list) else 0


def block(arrays: Value) -> Value:
    if not isinstance(arrays, list):
        return array_operand(arrays)
    parts, depth = list(map(block, arrays)), _depth(arrays)
    ndim = max(depth, *(part.ndim for part in parts))
    return concatenate([part.reshape((1,) * (ndim - part.ndim) + part.shape) for part in parts], -depth)


def _splitting(function: Function) -> Function:
    def split(ary: Value, indices_or_sections: Value, axis: int = 0) -> list[Value]:
        runs = function(np.arange(ary.shape[axis]), underlying(indices_or_sections))
        return [ary[along(axis, ary.ndim, slice(run[0], run[-1] + 1) if run.size else slice(0))] for run in runs]

    return split


_split = _splitting(np.split)


def pad(array: Value, pad_width: Value, mode: str = "constant", *, constant_values: Value = 0) -> Value:
    if mode in ("edge", "reflect", "symmetric", "wrap"):
        return _padded_from_items(array, pad_width, mode)
    if mode != "constant":
        raise ValueError(f"pad: the mode {mode!r} cannot be differentiated; np.concatenate can add any border")
    frame = np.pad(underlying(array), pad_width, constant_values=constant_values)
    starts = np.broadcast_to(pad_width, (array.ndim, 2))[:, 0].tolist()
    return assigned(frame, array, tuple(slice(at, at + n) for at, n in zip(starts, array.shape, strict=True)))


def diff(a: Value, n: int = 1, axis: int = -1, prepend: Value = None, append: Value = None) -> Value:
    if n < 0:
        raise ValueError(f"diff: the order must not be negative, but is {n}")
    a = array_operand(a)
    if n and (prepend is not None or append is not None):
        edge = tuple(1 if at == axis % a.ndim else extent for at, extent in enumerate(a.shape))
        parts = [array_operand(part) for part in (prepend, a, append) if part is not None]
        a = concatenate([part if part.ndim else np.broadcast_to(part, edge) for part in parts], axis)
    for _ in range(n):
        a = a[along(axis, a.ndim, slice(1, None))] - a[along(axis, a.ndim, slice(-1))]
    return a


FUNCTIONS: dict[str, Function] = {
    "reshape": reshape,
    "ravel": lambda a, order="C": _raveled(a, _read_order(order)),
    "squeeze": _reshaping(np.squeeze),
    "expand_dims": _reshaping(np.expand_dims),
    **{name: _for_each(getattr(np, name)) for name in ("atleast_1d", "atleast_2d", "atleast_3d")},
    "transpose": lambda a, axes=None: _transposed(a, None if axes is None else tuple(axes)),
    "matrix_transpose": lambda x: _swapped(x, -1, -2),
    "swapaxes": lambda a, axis1, axis2: _swapped(a, axis1, axis2),
    "moveaxis": moveaxis,
    "rollaxis": moving(np.rollaxis),
    "flip": lambda m, axis=None: _flipped(m, axis),
    "roll": lambda a, shift, axis=None: _rolled(a, shift, axis),
    "copy": lambda a, order="K": _copied(a, order),
    "broadcast_to": lambda array, shape: _broadcast(array, shape),
    "broadcast_arrays": broadcast_arrays,
    "meshgrid": meshgrid,
    "concatenate": concatenate,
    "stack": stack,
    "hstack": hstack,
    "vstack": lambda tup: concatenate([np.atleast_2d(array_operand(part)) for part in tup]),
    "dstack": lambda tup: concatenate([np.atleast_3d(array_operand(part)) for part in tup], 2),
    "column_stack": column_stack,
    "block": lambda arrays: block(arrays) if isinstance(arrays, list) else array_operand(arrays).copy(),
    "append": lambda arr, values, axis=None: concatenate([arr, values], axis),
    "split": _split,
    "array_split": _splitting(np.array_split),
    "hsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections, min(1, ary.ndim - 1)),
    "vsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections, 0),
    "dsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections, 2),
    "unstack": lambda x, *, axis=0: tuple(np.moveaxis(x, axis, 0)),
    "pad": pad,
    "diff": diff,
}
