"""Requests for the reductions."""

from ..corpus import Array
from .draw import INF, NAN, Draw, Request, all_finite


def _over_axes(draw: Draw, op: str, x: Array, gradient: bool) -> Request:
    listed = draw.rng.sample(range(x.ndim), draw.between(1, x.ndim))
    axis = draw.pick([tuple(draw.pick([a, a - x.ndim]) for a in listed)] * 10 + [None, None, ()])
    defaults = {"axis": None, "keepdims": False, "exclude": False}
    return draw.request(op, [x], defaults, gradient, axis=axis, keepdims=draw.chance(0.35), exclude=draw.chance(0.3))


def product(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    shape, gradient = draw.shape(rank, 16 if dtype == "float16" else 36), True
    if "int" in dtype:  # large products wrap
        sign = 1 if dtype == "uint8" else -1
        x = draw.array(shape, dtype, lambda: draw.pick([1, 1, 2, 3, sign, 2 * sign]))
        x = draw.sprinkle(x, [0], draw.pick([0, 0, 0.1]))
    else:
        x = draw.signed(shape, dtype, 0.6, 1.6)
        if op == "nanprod":
            x = draw.sprinkle(x, [NAN], draw.pick([0, 0.3, 0.3, 0.8]))
        if draw.chance(0.15):
            x, gradient = draw.sprinkle(x, [0, 0, 0, INF, NAN], 0.2), False
    return _over_axes(draw, op, x, gradient)


def total(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    shape = draw.shape(rank, 16 if dtype == "float16" else 24)
    if "int" in dtype:
        return _over_axes(draw, op, draw.data(shape, dtype), False)
    x = draw.sprinkle(draw.reals(shape, dtype), [NAN, INF, -INF], draw.pick([0] * 7 + [0.15]))
    return _over_axes(draw, op, x, all_finite(x))


def extremum(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    x = draw.data(draw.shape(rank, 24), dtype)
    x = draw.sprinkle(x, [x.min(), x.max()], draw.pick([0, 0.5]))  # ties
    return _over_axes(draw, op, x, all_finite(x))
