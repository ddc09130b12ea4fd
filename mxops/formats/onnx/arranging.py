"""Moving the items of values whose extents may be free. Constants are moved at once, so weights stay initializers."""

from collections.abc import Iterable, Sequence

import numpy as np

from mxops.base.constants import stored_constant
from mxops.base.types import DType
from mxops.formats.onnx.values import INT64, Extent, Value, cast, constant, op

_LAST = 2**63 - 1


def vector(extents: Iterable[Extent]) -> Value:
    extents = list(extents)
    if len(fixed := [n for n in extents if isinstance(n, int)]) == len(extents):
        return constant(fixed, INT64)
    return concat([constant([n], INT64) if isinstance(n, int) else n for n in extents], 0)


def scalar(extent: Extent, dtype: DType = INT64) -> Value:
    return cast(constant(extent, INT64) if isinstance(extent, int) else op("Squeeze", extent), dtype)


def product(extents: Iterable[Extent]) -> Extent:
    total: Extent = 1
    for extent in extents:
        total = extent if total == 1 else total * extent
    return total


def least(first: Extent, second: Extent) -> Extent:
    return min(first, second) if isinstance(first, int) and isinstance(second, int) else op("Min", first, second)


def positions(extent: Extent, trailing_axes: int = 0) -> Value:
    """0, 1, 2... along an axis that has some more of extent 1 after it."""
    counted = op("Range", 0, scalar(extent), 1)
    return unsqueeze(counted, *range(1, 1 + trailing_axes))


def stored(number: float, dtype: DType) -> Value:
    return constant(stored_constant(number, dtype, "a constant"))


def filled(extents: Iterable[Extent], number: float, dtype: DType) -> Value:
    return op("Expand", stored(number, dtype), vector(extents))


def reshape(x: Value, extents: Iterable[Extent]) -> Value:
    """One extent may be -1."""
    wanted = list(extents)
    free = [n for n in wanted if isinstance(n, Value)]
    if len(free) == 1 and not {0, -1} & set(wanted):
        wanted, free = [-1 if n is free[0] else n for n in wanted], []
    if tuple(wanted) == x.shape:
        return x
    shape = vector(wanted)
    if x.items is not None and shape.items is not None:
        return constant(x.items.reshape(shape.items))
    return op("Reshape", x, shape, allowzero=int(0 in wanted or bool(free)))


def unsqueeze(x: Value, *axes: int) -> Value:
    if x.items is not None:
        return constant(np.expand_dims(x.items, axes))
    return op("Unsqueeze", x, axes) if axes else x


def squeeze(x: Value, *axes: int) -> Value:
    return op("Squeeze", x, axes) if axes else x


def transpose(x: Value, axes: Iterable[int]) -> Value:
    order = list(axes)
    if order == sorted(order):
        return x
    if x.items is not None:
        return constant(x.items.transpose(order))
    result = op("Transpose", x, perm=order)
    result.shape = x.shape and tuple(x.shape[axis] for axis in order)
    return result


def move_axis(x: Value, source: int, target: int, ndim: int) -> Value:
    order = list(range(ndim))
    order.insert(target % ndim, order.pop(source))
    return transpose(x, order)


def concat(pieces: Sequence[Value], axis: int) -> Value:
    if len(pieces) == 1:
        return pieces[0]
    known = [piece.items for piece in pieces if piece.items is not None]
    return constant(np.concatenate(known, axis)) if len(known) == len(pieces) else op("Concat", *pieces, axis=axis)


def sliced(x: Value, axis: int, start: "Extent | None", stop: "Extent | None", step: int = 1) -> Value:
    """As Python slices."""
    if step == 1 and start in (0, None) and (stop is None or (x.shape and stop == x.shape[axis])):
        return x
    if x.items is not None and not isinstance(start, Value) and not isinstance(stop, Value):
        return constant(x.items[(slice(None),) * (axis % x.ndim) + (slice(start, stop, step),)])
    first, last = (0, _LAST) if step > 0 else (-1, -_LAST)
    bounds = vector([first if start is None else start]), vector([last if stop is None else stop])
    return op("Slice", x, *bounds, [axis], [step])


def padded(x: Value, before: Sequence[int], after: Sequence[int], number: float = 0) -> Value:
    return op("Pad", x, [*before, *after], stored(number, x.dtype)) if any(before) or any(after) else x


def reduced(kind: str, x: Value, axes: Iterable[int], keepdims: bool = True) -> Value:
    """`kind` is the name of an operator without its "Reduce". No axes means none, and not all."""
    if not (axes := list(axes)):
        return x
    if kind == "Sum":
        return op("ReduceSum", x, axes, keepdims=int(keepdims))
    return op(f"Reduce{kind}", x, axes=axes, keepdims=int(keepdims))
