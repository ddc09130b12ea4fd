"""Sums, products, extremes and statistics along axes."""

import math
from typing import TypeAlias

import numpy as np

from mxops.autodiff.arrays import only_where, stretched, times
from mxops.autodiff.functions.elementwise import nonzero
from mxops.autodiff.functions.shapes import along
from mxops.autodiff.primitives import array_operand, primitive
from mxops.autodiff.tape import Function, Value, underlying
from mxops.base.types import DType, Shape

Axis: TypeAlias = int | tuple[int, ...] | None


def _axes(axis: Axis, ndim: int) -> list[int]:
    if axis is None or not ndim:
        return list(range(ndim))
    return [each % ndim for each in axis] if isinstance(axis, tuple) else [axis % ndim]


def _count(axis: Axis, shape: Shape) -> int:
    return math.prod(shape if axis is None else [shape[each] for each in _axes(axis, len(shape))])


def unreduced(value: Value, axis: Axis, shape: Shape) -> Value:
    """A reduction's result or head, ready to broadcast against its operand."""
    if value.ndim in (0, len(shape)):
        return value
    extents = list(shape)
    for each in _axes(axis, len(shape)):
        extents[each] = 1
    return value.reshape(extents)


def _by_sum(g: Value, axis: Axis, shape: Shape) -> Value:
    return stretched(unreduced(g, axis, shape), shape)


def _by_mean(g: Value, axis: Axis, shape: Shape) -> Value:
    # The count may be too large for float16.
    return _by_sum((g / np.float64(_count(axis, shape))).astype(g.dtype), axis, shape)


def _by_extreme(g: Value, x: Value, out: Value, axis: Axis) -> Value:
    """Items that tie share the gradient. A NaN beats any number."""
    x, out = underlying(x), underlying(out)
    wins = x == unreduced(out, axis, x.shape)
    if np.isnan(out).any():
        wins = wins | np.isnan(x)
    g = unreduced(g, axis, x.shape)
    if np.count_nonzero(wins) != out.size:
        g = g / wins.sum(axis, keepdims=True)
    return only_where(wins, g)


def _last(x: Value, axis: Axis) -> tuple[Value, list[int]]:
    """The reduced axes as one last axis, and the order of axes that puts them there."""
    axes = _axes(axis, x.ndim)
    others = [each for each in range(x.ndim) if each not in axes]
    return x.transpose(others + axes).reshape(*(x.shape[at] for at in others), _count(axis, x.shape)), others + axes


def _products_of_others(x: Value) -> Value:
    """Along the last axis, with no division, so zeros are no special case."""
    length = x.shape[-1]
    if length <= 1:
        return np.ones(x.shape, x.dtype)
    if length % 2:
        return _products_of_others(np.concatenate([x, np.ones((*x.shape[:-1], 1), x.dtype)], -1))[..., :-1]
    left, right = x[..., : length // 2], x[..., length // 2 :]
    rest = _products_of_others(left * right)
    return np.concatenate([rest * right, rest * left], -1)


def _by_prod(g: Value, x: Value, axis: Axis) -> Value:
    rows, order = _last(x.astype(np.promote_types(x.dtype, np.float64)) if x.dtype.kind == "f" else x, axis)
    others = _products_of_others(rows).reshape([x.shape[at] for at in order])
    return unreduced(g, axis, x.shape) * others.transpose(np.argsort(order).tolist())


def _by_var(g: Value, x: Value, axis: Axis, ddof: float) -> Value:
    scale = np.float64(2) / max(_count(axis, x.shape) - ddof, 0)
    return times((unreduced(g, axis, x.shape) * scale).astype(g.dtype), x - x.mean(axis, keepdims=True))


def _by_cumprod(g: Value, x: Value, out: Value, axis: int) -> Value:
    """Solves `total[i] = g[i] + x[i + 1] * total[i + 1]` in doubling steps, with no division."""
    total, x, out = (value.swapaxes(0, axis) for value in (g, x, out))
    links, step = x[1:], 1
    while step < len(total):
        total = np.concatenate([total[:-step] + links * total[step:], total[-step:]])
        links, step = links[:-step] * links[step:], 2 * step
    return np.concatenate([total[:1], total[1:] * out[:-1]]).swapaxes(0, axis)


def _reduction(name: str, rule: Function, reduce: Function) -> Function:
    def forward(x: Value, axis: Axis, keepdims: bool) -> Value:
        return reduce(x, axis, keepdims=keepdims)

    def function(a: Value, axis: Axis = None, dtype: DType | None = None, *, keepdims: bool = False) -> Value:
        return apply(a if dtype is None else a.astype(dtype), axis, keepdims)

    forward.__name__ = name
    apply = primitive(forward, "x axis keepdims", rule)
    return function


def _spread(measure: Function, rule: Function) -> Function:
    def forward(x: Value, axis: Axis, ddof: float, keepdims: bool) -> Value:
        return measure(x, axis, ddof=ddof, keepdims=keepdims)

    def function(
        a: Value, axis: Axis = None, dtype: DType | None = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Value:
        return apply(a if dtype is None else a.astype(dtype), axis, ddof, keepdims)

    forward.__name__ = measure.__name__
    apply = primitive(forward, "x axis ddof keepdims", rule)
    return function


def _running(accumulate: Function, rule: Function) -> Function:
    def function(a: Value, axis: int | None = None, dtype: DType | None = None) -> Value:
        a = a if dtype is None else a.astype(dtype)
        return apply(a.reshape(-1), 0) if axis is None else apply(a, axis)

    apply = primitive(accumulate, "x axis", rule)
    return function


def _by_log_sum(g: Value, x: Value, out: Value, axis: Axis) -> Value:
    """A row of nothing but -inf has no probability to share out."""
    out = unreduced(out, axis, x.shape)
    return unreduced(g, axis, x.shape) * np.exp(x - nonzero(out, np.isneginf(out)))


total = _reduction("sum", _by_sum, np.add.reduce)
product = _reduction("prod", _by_prod, np.multiply.reduce)
largest = _reduction("max", _by_extreme, np.maximum.reduce)
smallest = _reduction("min", _by_extreme, np.minimum.reduce)
log_sum = _reduction("logaddexp", _by_log_sum, np.logaddexp.reduce)
cumsum = _running(np.cumsum, lambda g, axis: np.flip(np.flip(g, axis).cumsum(axis), axis))
cumprod = _running(np.cumprod, _by_cumprod)


def average(a: Value, axis: Axis = None, weights: Value = None, *, keepdims: bool = False) -> Value:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    a, weights = array_operand(a), array_operand(weights)
    if weights.shape != a.shape:
        if axis is None or isinstance(axis, tuple) or weights.shape != (a.shape[axis],):
            raise ValueError(f"average: weights of shape {weights.shape} do not fit axis {axis} of {a.shape}")
        weights = weights.reshape(-1, *(1,) * (a.ndim - 1 - axis % a.ndim))
        weights = np.broadcast_to(weights, a.shape)
    return (a * weights).sum(axis, keepdims=keepdims) / weights.sum(axis, keepdims=keepdims)


def median(a: Value, axis: Axis = None, *, keepdims: bool = False) -> Value:
    rows = np.sort(_last(a, axis)[0])
    middle = rows[..., (rows.shape[-1] - 1) // 2 : rows.shape[-1] // 2 + 1].mean(-1)
    if np.isnan(rows).any():
        middle = np.where(np.isnan(rows[..., -1]), rows[..., -1], middle)
    axes = _axes(axis, a.ndim)
    return middle.reshape([1 if at in axes else n for at, n in enumerate(a.shape)]) if keepdims else middle


def nanmean(a: Value, axis: Axis = None, *, keepdims: bool = False) -> Value:
    counts = np.sum(~np.isnan(a), axis, keepdims=keepdims)
    return (np.nansum(a, axis, keepdims=keepdims) / counts).astype(a.dtype)


def trapezoid(y: Value, x: Value = None, dx: Value = 1.0, axis: int = -1) -> Value:
    y = array_operand(y)
    later, earlier = y[along(axis, y.ndim, slice(1, None))], y[along(axis, y.ndim, slice(-1))]
    if x is not None:
        x = array_operand(x)
        dx = np.diff(x, axis=axis) if x.ndim != 1 else np.diff(x).reshape(-1, *(1,) * (y.ndim - 1 - axis % y.ndim))
    return (np.multiply(later + earlier, dx) / 2.0).sum(axis)


FUNCTIONS: dict[str, Function] = {
    "sum": total,
    "prod": product,
    "mean": _reduction("mean", _by_mean, np.mean),
    **dict.fromkeys(["max", "amax"], lambda a, axis=None, *, keepdims=False: largest(a, axis, keepdims=keepdims)),
    **dict.fromkeys(["min", "amin"], lambda a, axis=None, *, keepdims=False: smallest(a, axis, keepdims=keepdims)),
    "ptp": lambda a, axis=None, *, keepdims=False: a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims),
    "var": _spread(np.var, _by_var),
    "std": _spread(np.std, lambda g, x, out, axis, ddof: _by_var(g / (2 * nonzero(out)), x, axis, ddof)),
    "cumsum": cumsum,
    "cumprod": cumprod,
    "average": average,
    "median": median,
    "nansum": lambda a, axis=None, *, keepdims=False: only_where(~np.isnan(a), a).sum(axis, keepdims=keepdims),
    "nanmean": nanmean,
    "trapezoid": trapezoid,
}
