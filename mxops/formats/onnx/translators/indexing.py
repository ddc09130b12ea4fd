"""Lookups and selections. Where mxops refuses an index that is out of range, a runtime decides for itself."""

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import move_axis, positions, reshape, scalar, squeeze, stored, unsqueeze
from mxops.formats.onnx.table import translate, translates
from mxops.formats.onnx.translators.elementwise import is_true
from mxops.formats.onnx.values import INT64, Extent, Value, cast, op


def _within(indices: Value, extent: Extent, mode: str = "clip") -> Value:
    if mode == "wrap":
        return cast(indices, INT64) % scalar(extent)
    if mode == "raise":
        return cast(indices, INT64)
    # Floats are clipped first, since int64 may not hold them.
    dtype = np.promote_types(indices.dtype, np.float32) if indices.dtype.kind == "f" else INT64
    return cast(op("Clip", cast(indices, dtype), 0, scalar(extent - 1, dtype)), INT64)


def _picked(x: Value, indices: Value, axis: int, mode: str) -> Value:
    """With an extent of 1 along the axis."""
    kept = list(x.extents)
    kept[axis] = 1
    return op("GatherElements", x, reshape(_within(indices, x.extents[axis], mode), kept), axis=axis)


@translates("pick")
def _pick(p: OwnParams, x: Value, indices: Value) -> Value:
    picked = _picked(x, indices, p.axis, p.mode)
    return picked if p.keepdims or x.ndim == 1 else squeeze(picked, p.axis)


@translates("one_hot")
def _one_hot(p: OwnParams, indices: Value) -> Value:
    is_hot = op("Equal", unsqueeze(cast(indices, INT64), -1), positions(p.depth))
    return op("Where", is_hot, stored(p.on_value, p.dtype), stored(p.off_value, p.dtype))


@translates("where")
def _where(_: OwnParams, condition: Value, x: Value, y: Value) -> Value:
    return op("Where", unsqueeze(is_true(condition), *range(condition.ndim, x.ndim)), x, y)


translate(
    {
        "take": lambda p, x, at: op("Gather", x, _within(at, x.extents[p.axis], p.mode), axis=p.axis),
        "Embedding _contrib_SparseEmbedding": lambda p, at, table: op("Gather", table, _within(at, p.input_dim)),
        "batch_take": lambda _, x, at: reshape(_picked(x, at, -1, "clip"), at.extents),
        "gather_nd": lambda _, x, at: op("GatherND", x, move_axis(cast(at, INT64), 0, -1, at.ndim)),
    }
)
