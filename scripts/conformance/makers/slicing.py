"""Requests for the operators that read or overwrite a regular part of an array."""

from typing import Any

import numpy as np

from .draw import Draw, Request, Shape


def _cut(draw: Draw, extent: int, stepped: bool) -> tuple[int | None, ...]:
    """begin, end and step that keep at least one element of an axis."""
    while True:
        reach = extent + (3 if draw.chance(0.25) else 0)
        bounds = [draw.between(-reach, reach) if draw.chance(0.75) else None for _ in "be"]
        step = draw.pick([None, 1, 1, 2, 2, 3, -1, -1, -2]) if stepped else None
        if len(range(extent)[slice(*bounds, step)]) >= min(extent, draw.pick([1, 2, 2])):
            return (*bounds, step)


def _region(draw: Draw, shape: Shape) -> tuple[dict[str, Any], Shape]:
    """The attributes of a region, and its shape."""
    stepped = draw.chance(0.6)
    count = len(shape) if draw.chance(0.7) else draw.between(1, len(shape))
    cuts = [_cut(draw, extent, stepped) for extent in shape[:count]]
    begin, end, step = zip(*cuts, strict=True)
    cut_shape = np.empty(shape)[tuple(slice(*cut) for cut in cuts)].shape
    return {"begin": begin, "end": end, "step": step if stepped else ()}, cut_shape


def slice_leading_axes(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    x = draw.data(draw.shape(rank, 72), dtype)
    return draw.request(op, [x], {"step": ()}, **_region(draw, x.shape)[0])


def slice_axis(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    x, axis = draw.data(draw.shape(rank), dtype), draw.axis(rank)
    extent = x.shape[axis]
    begin, end = sorted(draw.rng.sample(range(extent + 1), 2))
    begin = draw.pick([begin, begin - extent])
    end = draw.pick([end, None if end == extent else end - extent])
    return draw.request(op, [x], axis=axis, begin=begin, end=end)


def assign(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    x = draw.data(draw.shape(rank), dtype)
    attrs, shape = _region(draw, x.shape)
    return draw.request(op, [x, draw.data(shape, dtype)], {"step": ()}, gradient=False, **attrs)


def assign_scalar(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    x = draw.data(draw.shape(rank), dtype)
    attrs = dict(_region(draw, x.shape)[0], scalar=draw.constant(dtype))
    return draw.request(op, [x], {"step": (), "scalar": 0}, gradient=False, **attrs)


def fill_diagonal(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    if rank == 1:  # no diagonal at this rank: use the turn for a tall matrix, where wrap matters
        shape = (draw.between(5, 10), draw.between(1, 3))
    elif rank == 2 or draw.chance(0.3):
        shape = draw.shape(2)
    else:
        shape = (draw.between(2, 3 if rank < 5 else 2),) * rank
    val = tuple(float(draw.constant(dtype)) for _ in range(draw.pick([1, 1, 2, 3, 5])))
    x = draw.data(shape, dtype)
    return draw.request(op, [x], {"wrap": False}, gradient=False, val=val, wrap=draw.chance(0.5))
