"""Operators that reshape, cut, join or repeat."""

from collections.abc import Sequence

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import (
    concat,
    filled,
    positions,
    product,
    reshape,
    sliced,
    squeeze,
    stored,
    transpose,
    unsqueeze,
    vector,
)
from mxops.formats.onnx.table import translate, translates
from mxops.formats.onnx.values import Extent, Value, cast, op, ops, require
from mxops.ops.shape.reshaping import COPY, COPY_REST, INFER, MERGE, SPLIT


def _decoded(entries: Sequence[int], source: Sequence[Extent]) -> list[Extent]:
    extents: list[Extent] = []
    codes, rest = iter(entries), list(source)
    for code in codes:
        used = len(rest) if code == COPY_REST else 2 if code == MERGE else 1
        taken, rest = rest[:used], rest[used:]
        if code == SPLIT:
            first, second = next(codes), next(codes)
            extents += [
                taken[0] // second if first == INFER else first,
                taken[0] // first if second == INFER else second,
            ]
        else:
            extents += taken if code in (COPY, COPY_REST) else [product(taken) if code == MERGE else code]
    return extents


@translates("Reshape")
def _reshape(p: OwnParams, x: Value) -> Value:
    if p.shape:
        way = -1 if p.reverse else 1
        return reshape(x, _decoded(p.shape[::way], x.extents[::way])[::way])
    extents = [extent or INFER for extent in p.target_shape]
    return reshape(x, [x.extents[0], *extents[1:]] if p.keep_highest else extents)


@translates("reshape_like")
def _reshape_like(p: OwnParams, x: Value, like: Value) -> Value:
    extents = list(x.extents)
    extents[p.lhs_begin : p.lhs_end] = like.extents[p.rhs_begin : p.rhs_end]
    return reshape(x, extents)


def flatten(x: Value) -> Value:
    return x if x.ndim == 2 else op("Flatten", x, axis=1)


@translates("squeeze")
def _squeeze(p: OwnParams, x: Value) -> Value:
    require(p.axis is not None or all(isinstance(n, int) for n in x.extents), "with no axis and a free extent")
    axes = [axis for axis, extent in enumerate(x.extents) if extent == 1] if p.axis is None else p.axis
    return reshape(x, [1]) if len(axes) == x.ndim else squeeze(x, *axes)


@translates("SwapAxis")
def _swap_axes(p: OwnParams, x: Value) -> Value:
    order = list(range(x.ndim))
    order[p.dim1], order[p.dim2] = order[p.dim2], order[p.dim1]
    return transpose(x, order)


@translates("reverse")
def _reverse(p: OwnParams, x: Value) -> Value:
    for axis in p.axis:
        x = sliced(x, axis, None, None, -1)
    return x


@translates("slice")
def _slice(p: OwnParams, x: Value) -> Value:
    y = x
    for axis, (start, stop, step) in enumerate(zip(p.begin, p.end, p.step or [1] * len(p.begin), strict=True)):
        y = sliced(y, axis, start, stop, step or 1)
    return y


@translates("slice_like")
def _slice_like(p: OwnParams, x: Value, like: Value) -> Value:
    for axis in [axis % x.ndim for axis in p.axes or range(x.ndim)]:
        x = sliced(x, axis, 0, like.extents[axis])
    return x


def split(x: Value, axis: int, sizes: Sequence[Extent], squeezes: bool = False) -> list[Value]:
    pieces = ops("Split", len(sizes), x, vector(sizes), axis=axis)
    return [squeeze(piece, axis) for piece in pieces] if squeezes else pieces


@translates("_split_v2")
def _split_unevenly(p: OwnParams, x: Value) -> list[Value]:
    extent, count = x.extents[p.axis], p.sections
    sizes = [(extent + (count - 1 - at)) // count for at in range(count)] or [
        stop - start for start, stop in zip(p.indices, [*p.indices[1:], extent], strict=True)
    ]
    return split(x, p.axis, sizes, p.squeeze_axis)


@translates("repeat")
def _repeat(p: OwnParams, x: Value) -> Value:
    extents = list(x.extents) if p.axis is not None else [product(x.extents)]
    axis = (p.axis or 0) % len(extents)
    copies = op("Expand", unsqueeze(reshape(x, extents), axis + 1), [p.repeats, *[1] * (len(extents) - axis - 1)])
    extents[axis] *= p.repeats
    return reshape(copies, extents)


@translates("tile")
def _tile(p: OwnParams, x: Value) -> Value:
    reps = [1] * (x.ndim - len(p.reps)) + list(p.reps)
    return op("Tile", unsqueeze(x, *range(len(reps) - x.ndim)), reps) if reps else x


def _stretched(x: Value, axes: Sequence[int], sizes: Sequence[Extent]) -> Value:
    by_axis = {axis % x.ndim: size for axis, size in zip(axes, sizes, strict=True)}
    return op("Expand", x, vector(by_axis.get(axis, 1) for axis in range(x.ndim)))


@translates("broadcast_like")
def _broadcast_like(p: OwnParams, x: Value, like: Value) -> Value:
    if p.lhs_axes is None or p.rhs_axes is None:
        return op("Expand", x, vector(like.extents))
    return _stretched(x, p.lhs_axes, [like.extents[axis] for axis in p.rhs_axes])


@translates("Pad")
def _pad(p: OwnParams, x: Value) -> Value:
    before, after, y = p.pad_width[::2], p.pad_width[1::2], x
    for axis, (first, last) in enumerate(zip(before, after, strict=True)):
        y = sliced(y, axis, max(-first, 0), min(last, 0) or None)
    widths = [max(width, 0) for width in (*before, *after)]
    filling = [stored(p.constant_value, x.dtype)] if p.mode == "constant" else []
    return op("Pad", y, widths, *filling, mode=p.mode) if any(widths) else y


@translates("_contrib_arange_like")
def _arange_like(p: OwnParams, x: Value) -> Value:
    extents = x.extents if p.axis is None else [x.extents[p.axis]]
    wide = np.dtype(np.float64 if x.dtype.kind == "f" else np.int64)
    turns = cast(positions(product(extents)) // p.repeat, wide)
    return reshape(turns * stored(p.step, wide) + stored(p.start, wide), extents)


translate(
    {
        "Flatten": lambda _, x: flatten(x),
        "expand_dims": lambda p, x: unsqueeze(x, p.axis),
        "transpose": lambda p, x: transpose(x, [axis % x.ndim for axis in p.axes or reversed(range(x.ndim))]),
        "slice_axis": lambda p, x: sliced(x, p.axis, p.begin, p.end),
        "Concat _rnn_param_concat": lambda p, *pieces: concat(pieces, p.dim),
        "stack": lambda p, *pieces: concat([unsqueeze(piece, p.axis) for piece in pieces], p.axis),
        "SliceChannel": lambda p, x: split(
            x, p.axis, [x.extents[p.axis] // p.num_outputs] * p.num_outputs, p.squeeze_axis
        ),
        "broadcast_to": lambda p, x: op("Expand", x, [extent or 1 for extent in p.shape]),
        "broadcast_axis": lambda p, x: _stretched(x, p.axis, p.size),
        "depth_to_space": lambda p, x: op("DepthToSpace", x, blocksize=p.block_size),
        "space_to_depth": lambda p, x: op("SpaceToDepth", x, blocksize=p.block_size),
        "shape_array": lambda _, x: op("Shape", x),
        "size_array": lambda _, x: unsqueeze(op("Size", x), 0),
        "_zeros zeros_like": lambda _, like: filled(like.extents, 0, like.dtype),
        "_ones ones_like": lambda _, like: filled(like.extents, 1, like.dtype),
        "_full": lambda p, like: filled(like.extents, p.value, like.dtype),
    }
)
