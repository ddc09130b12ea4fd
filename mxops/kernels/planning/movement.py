"""Copies, fills and diagonals."""

import functools

import numpy as np

from mxops.kernels.codes import Function
from mxops.kernels.copy import Copy
from mxops.kernels.diagonal import Diagonal
from mxops.kernels.planning.elementwise import plan_elementwise
from mxops.kernels.planning.shuffle import find_pattern
from mxops.kernels.planning.steps import Step, do_nothing
from mxops.kernels.planning.tiling import Axis, merged_axes, outgrows_cache, tile_axes
from mxops.kernels.planning.view import Array, View

_BLOCK_BYTES = 16 << 10
_WIDEST_ITEM = 512
# Below this, working out a shuffle pattern takes longer than many calls would save.
_SMALLEST_SHUFFLED = 8 << 10


def _has_long_vector_rows(axes: list[Axis], width: int) -> bool:
    """Whether the plain loops already move whole vectors: a copy, a fill or a reversal of long rows."""
    step = axes[-1].strides[0]
    long_rows = axes[-1].extent * width > 128
    return long_rows and (step == width or (step in (0, -width) and width in (1, 2, 4, 8)))


def plan_copy(source: View, target: View) -> Step:
    """`step(source, target)`, for views of one dtype. The source is broadcast to the target's shape."""
    if target.size == 0:
        return do_nothing
    if target.adds:
        return plan_elementwise(Function.IDENTITY, [source], [target])
    source = source.broadcast_to(target.shape)
    axes, width, pattern = merged_axes([source, target]), target.dtype.itemsize, None
    if len(axes) > 1 and axes[-1].strides == (width, width) and axes[-1].extent * width <= _WIDEST_ITEM:
        width *= axes.pop().extent
    if width < 16 and target.nbytes >= _SMALLEST_SHUFFLED and not _has_long_vector_rows(axes, width):
        pattern, axes, width = find_pattern(axes, width) or (None, axes, width)
    tiling = tile_axes(axes, [source.offset, target.offset], [width, width], _BLOCK_BYTES // width)
    streams = target.is_dense and outgrows_cache(source.distinct_bytes, target.nbytes)
    return Copy(source, target, tiling, width, streams, pattern)


def plan_fill(target: View, value: "Array | float" = 0) -> Step:
    """`step(target)`."""
    item = np.asarray(value, target.dtype)
    if target.adds and item == 0:
        return do_nothing
    return functools.partial(plan_copy(View.of(item), target), item)


def plan_diagonal(target: View, values: Array, wraps: bool) -> Step:
    """`step(target)` overwrites the main diagonal with `values`, over and over."""
    return functools.partial(Diagonal(target, values.size, wraps), values) if target.size else do_nothing
