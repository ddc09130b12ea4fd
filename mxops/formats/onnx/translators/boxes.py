"""Boxes: overlaps, anchors, decoding and suppression. A box is two points, each with two items on the last axis."""

import math
from typing import TypeAlias

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import (
    concat,
    filled,
    least,
    positions,
    product,
    reduced,
    reshape,
    scalar,
    sliced,
    unsqueeze,
    vector,
)
from mxops.formats.onnx.table import translates
from mxops.formats.onnx.values import INT64, Extent, Value, cast, constant, op, ops, require

Box: TypeAlias = tuple[Value, Value]


def _box(rows: Value, given: str, wanted: str, start: int = 0) -> Box:
    first, second = sliced(rows, -1, start, start + 2), sliced(rows, -1, start + 2, start + 4)
    if given == wanted:
        return first, second
    return _corners(first, second) if wanted == "corner" else ((first + second) * 0.5, second - first)


def _corners(centre: Value, size: Value) -> Box:
    half = size * 0.5
    return centre - half, centre + half


def _area(low: Value, high: Value) -> Value:
    return reduced("Prod", op("Relu", high - low), [-1], keepdims=False)


@translates("_contrib_box_iou")
def _box_iou(p: OwnParams, lhs: Value, rhs: Value) -> Value:
    a = _box(unsqueeze(lhs, *range(lhs.ndim - 1, lhs.ndim + rhs.ndim - 2)), p.format, "corner")
    b = _box(rhs, p.format, "corner")
    shared = _area(op("Max", a[0], b[0]), op("Min", a[1], b[1]))
    return op("Where", op("Equal", shared, 0), 0, shared / (_area(*a) + _area(*b) - shared))


def _decoded(offsets: Value, scales: list[float], anchors: Box, limit: float = -1) -> Value:
    (centre, size), (moves, growth) = anchors, _box(offsets * constant(scales, offsets.dtype), "center", "center")
    growth = op("Min", growth, limit) if limit > 0 else growth
    return concat(_corners(moves * size + centre, op("Exp", growth) * size), -1)


@translates("_contrib_box_decode")
def _box_decode(p: OwnParams, offsets: Value, anchors: Value) -> Value:
    return _decoded(offsets, [p.std0, p.std1, p.std2, p.std3], _box(anchors, p.format, "center"), p.clip)


def _column(rows: Value, index: int) -> Value:
    return op("Gather", rows, index, axis=2)


def _best_first(rows: Value, keys: Value, count: Extent) -> tuple[Value, Value]:
    """The rows of each list with the largest keys, and those keys. Ties stay in order."""
    largest, order = ops("TopK", 2, keys, vector([count]), axis=1)
    return op("GatherND", rows, unsqueeze(order, 2), batch_dims=1), largest


def _survivors(box: Box, classes: Value | None, is_valid: Value, count: Extent, threshold: float) -> Value:
    """1 or 0 for each of the `count` boxes of each list, which come best first."""
    low, high = (cast(point, np.float32) for point in box)
    # ONNX would turn an inverted box round, and may order equal scores as it likes.
    boxes, ranks = concat([low, op("Max", low, high)], 2), cast(count - positions(count), np.float32)
    competes = unsqueeze(is_valid, 1)
    if classes is not None:
        competes = competes & op("Equal", unsqueeze(classes, 1), unsqueeze(op("Unique", classes), 1))
    limits = vector([count]), constant([threshold], np.float32), constant([0], np.float32)
    chosen = op("NonMaxSuppression", boxes, op("Where", competes, ranks, 0), *limits)
    ones = op("Expand", constant(1, np.float32), op("Shape", chosen, end=1))
    blank = op("Expand", constant(0, np.float32), op("Shape", is_valid))
    return op("ScatterND", blank, op("Gather", chosen, [0, 2], axis=1), ones)


@translates("_contrib_box_nms")
def _box_nms(p: OwnParams, x: Value) -> Value:
    require(0 <= p.overlap_thresh <= 1, "with an overlap_thresh outside 0 to 1")
    *leading, length, width = x.extents
    lists, count = product(leading), least(p.topk, length) if p.topk > 0 else length
    rows = reshape(x, [lists, length, width])
    if p.topk:
        scores = _column(rows, p.score_index)
        is_valid = scores > p.valid_thresh
        if p.id_index >= 0:
            is_valid = is_valid & ~op("Equal", _column(rows, p.id_index), p.background_id)
        rows, scores = _best_first(rows, op("Where", is_valid, scores, -math.inf), count)
        classes = None if p.force_suppress or p.id_index < 0 else cast(_column(rows, p.id_index), INT64)
        box = _box(rows, p.in_format, "corner", p.coord_start)
        rows, kept = _best_first(rows, _survivors(box, classes, scores > -math.inf, count, p.overlap_thresh), count)
    if p.in_format != p.out_format:
        box = _box(rows, p.in_format, p.out_format, p.coord_start)
        rows = concat([sliced(rows, 2, 0, p.coord_start), *box, sliced(rows, 2, p.coord_start + 4, None)], 2)
    if p.topk:
        rows = op("Pad", op("Where", unsqueeze(kept > 0, 2), rows, -1), vector([0, 0, 0, 0, length - count, 0]), -1)
    return reshape(rows, x.extents)


@translates("_contrib_MultiBoxPrior")
def _multibox_prior(p: OwnParams, x: Value) -> Value:
    rows, columns = x.extents[2:4]
    height, width = scalar(rows, x.dtype), scalar(columns, x.dtype)
    down, across = p.steps if min(p.steps) > 0 else (1 / height, 1 / width)
    # As (rows, columns, kinds, 2).
    centres = (cast(positions(columns, 2), x.dtype) + p.offsets[1]) * across * constant([1, 0], x.dtype)
    centres += (cast(positions(rows, 3), x.dtype) + p.offsets[0]) * down * constant([0, 1], x.dtype)
    kinds = [(size, p.ratios[0]) for size in p.sizes] + [(p.sizes[0], ratio) for ratio in p.ratios[1:]]
    sizes = constant([(size * ratio**0.5, size / ratio**0.5) for size, ratio in kinds], x.dtype)
    sizes *= op("Where", constant([True, False]), height / width, 1)
    anchors = reshape(concat(_corners(centres, sizes), -1), [1, -1, 4])
    return op("Clip", anchors, 0, 1) if p.clip else anchors


@translates("_contrib_MultiBoxDetection")
def _multibox_detection(p: OwnParams, shares: Value, offsets: Value, anchors: Value) -> Value:
    samples, kinds, count = shares.extents
    if kinds == 1:
        return filled([samples, count, 6], -1, shares.dtype)
    boxes = _decoded(reshape(offsets, [samples, count, 4]), p.variances, _box(anchors, "corner", "center"))
    objects = sliced(shares, 1, 1, None)
    classes, scores = op("ArgMax", objects, axis=1, keepdims=0), reduced("Max", objects, [1], keepdims=False)
    columns = [unsqueeze(cast(classes, shares.dtype), 2), unsqueeze(scores, 2)]
    rows = concat([*columns, op("Clip", boxes, 0, 1) if p.clip else boxes], 2)
    rows, is_found = _best_first(rows, cast(~(scores < p.threshold) & (scores > -1), np.float32), count)
    rows = op("Where", unsqueeze(is_found > 0, 2), rows, -1)
    if not 0 < p.nms_threshold <= 1:
        return rows
    # Only the best are sorted. The rows past them stay as they were, without a class.
    best = least(p.nms_topk, count) if p.nms_topk > 0 else count
    ranked, scores = _best_first(rows, _column(rows, 1), best)
    classes = cast(_column(ranked, 0), INT64)
    just_under = float(np.nextafter(np.float32(p.nms_threshold), np.float32(0)))  # an equal overlap suppresses too
    box = _box(ranked, "corner", "corner", 2)
    kept = _survivors(box, None if p.force_suppress else classes, scores > -1, best, just_under)
    classes = op("Pad", op("Where", kept > 0, classes, -1), vector([0, 0, 0, count - best]), -1)
    rest = sliced(concat([ranked, sliced(rows, 1, best, None)], 1), 2, 1, None)
    return concat([unsqueeze(cast(classes, shares.dtype), 2), rest], 2)
