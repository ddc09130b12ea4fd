"""Reading and replacing items, and the functions that only move items about."""

import math

import numpy as np

from mxops.autodiff.arrays import Key, add_at, may_repeat, only_where
from mxops.autodiff.backward import Patch
from mxops.autodiff.primitives import array_operand, primitive
from mxops.autodiff.tape import Function, Tracer, Value, underlying
from mxops.base.types import Array, Shape

_BASIC = frozenset([int, slice, type(None), type(...)])


def _read_part(part: Value) -> Value:
    part = underlying(part)
    if isinstance(part, int | np.generic) or type(part) in _BASIC:
        return part
    array = np.asarray(part)
    return array if array.size or isinstance(part, np.ndarray) else array.astype(np.intp)


def read_key(key: Value) -> Key:
    if type(key) in _BASIC:
        return (key,)
    return tuple(map(_read_part, key)) if isinstance(key, tuple) else (_read_part(key),)


def _index(x: Value, key: Key) -> Value:
    return x[key]


def _spread(values: Value, key: Key, extents: Shape) -> Array:
    total = np.zeros(extents, values.dtype)
    add_at(total, key, values)
    return total


def _assignment(x: Array, values: Value, key: Key) -> Array:
    result = x.copy("K")
    result[key] = values
    return result


def _by_assigned(g: Value, key: Key) -> Value:
    """Of several values for one item, the last stays."""
    selected = g[key]
    if not may_repeat(key):
        return selected
    writers, mine = np.empty(g.shape, np.intp), np.arange(selected.size).reshape(selected.shape)
    writers[key] = mine
    return only_where(writers[key] == mine, selected)


spread = primitive(_spread, "values key extents", lambda g, key: g[key])
index = primitive(
    _index,
    "x key",
    lambda g, key, shape: spread(g, key, shape) if isinstance(g, Tracer) else Patch(key, g),
    may_view=True,
)
assigned: Function = primitive(_assignment, "x values key", lambda g, key: assigned(g, 0, key), _by_assigned)


def _by_moving(g: Value, function: Function, args: tuple[Value, ...], keywords: list[Value], shape: Shape) -> Value:
    """Moving the items' numbers shows where each went. Number 0 stands for the zeros that a function fills in."""
    size = math.prod(shape)
    numbers = function(np.arange(1, size + 1).reshape(shape), *args, **dict(keywords))
    return spread(g.reshape(-1), (np.ravel(numbers),), (size + 1,))[1:].reshape(shape)


def moving(function: Function) -> Function:
    """For any function whose result holds only items of its first argument, and zeros."""

    def forward(x: Value, _function: Function, args: tuple[Value, ...], keywords: list[Value]) -> Value:
        return function(x, *args, **dict(keywords))

    forward.__name__ = function.__name__
    move = primitive(forward, "x function args keywords", _by_moving, may_view=True)
    return lambda x, *args, **keywords: move(x, function, tuple(map(underlying, args)), list(keywords.items()))


take_along_axis = moving(np.take_along_axis)
_take = moving(np.take)


def take(a: Value, indices: Value, axis: int | None = None, *, mode: str = "raise") -> Value:
    if axis == 0 and mode == "raise" and isinstance(indices, np.ndarray) and indices.dtype.kind in "iu":
        return a[indices]
    return _take(a, indices, axis, mode=mode)


def sort(a: Value, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Value:
    """Every kind gives the same values. Equal items keep their order."""
    if axis is None:
        a, axis = a.reshape(-1), 0
    order = np.argsort(underlying(a), axis, kind="stable")
    return a[order] if a.ndim == 1 else take_along_axis(a, order, axis)


def _filled_like(function: Function) -> Function:
    """An array of floats is traced, so that traced values can be written into it."""

    def like(prototype: Tracer, *args: Value, **keywords: Value) -> Value:
        array = function(underlying(prototype), *args, **keywords)
        return prototype._tape.trace(array) if array.dtype.kind == "f" else array

    return like


_empty_like = _filled_like(np.zeros_like)


def full_like(a: Value, fill_value: Value, *args: Value, **keywords: Value) -> Value:
    result = _empty_like(a, *args, **keywords)
    result[...] = fill_value
    return result


def select(condlist: list[Value], choicelist: list[Value], default: Value = 0) -> Value:
    for condition, choice in zip(condlist[::-1], choicelist[::-1], strict=True):
        default = np.where(condition, choice, default)
    return array_operand(default)


def bincount(x: Value, weights: Value = None, minlength: int = 0) -> Value:
    counts = np.bincount(underlying(x), minlength=minlength)
    return counts if weights is None else spread(array_operand(weights).astype(float), read_key(x), counts.shape)


def copyto(dst: Value, src: Value, casting: str = "same_kind") -> None:
    dst[...] = src


def fill_diagonal(a: Value, val: Value, wrap: bool = False) -> None:
    places = np.zeros(a.shape, bool)
    np.fill_diagonal(places, True, wrap)
    a[places] = np.resize(array_operand(val), np.count_nonzero(places))


_MOVING = "delete diag diagflat diagonal fliplr flipud repeat resize rot90 tile"

FUNCTIONS: dict[str, Function] = {
    **{name: moving(getattr(np, name)) for name in _MOVING.split()},
    "lib.stride_tricks.sliding_window_view": moving(np.lib.stride_tricks.sliding_window_view),
    "take": take,
    "take_along_axis": take_along_axis,
    "sort": sort,
    "select": select,
    "tril": lambda m, k=0: only_where(np.tril(np.ones(m.shape[-2:], bool), k), m),
    "triu": lambda m, k=0: only_where(np.triu(np.ones(m.shape[-2:], bool), k), m),
    "zeros_like": _empty_like,
    "empty_like": _empty_like,
    "ones_like": _filled_like(np.ones_like),
    "full_like": full_like,
    "fill_diagonal": fill_diagonal,
    "copyto": copyto,
    "bincount": bincount,
}
