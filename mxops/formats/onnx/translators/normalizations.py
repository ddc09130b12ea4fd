"""Normalisations."""

from collections.abc import Iterable

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import filled, move_axis, product, reduced, reshape, squeeze, unsqueeze
from mxops.formats.onnx.table import translate, translates
from mxops.formats.onnx.values import Value, constant, op, require


def _batch_norm(p: OwnParams, x: Value, gamma: Value, beta: Value, mean: Value, variance: Value) -> Value:
    require(not p.training or p.use_global_stats, "in training")
    require(not p.output_mean_var, "with output_mean_var")
    if p.fix_gamma:
        (channels,) = gamma.extents
        gamma = (
            constant(np.ones(channels, gamma.dtype))
            if isinstance(channels, int)
            else filled([channels], 1, gamma.dtype)
        )
    axis, statistics = getattr(p, "axis", 1), (gamma, beta, mean, variance)
    if x.ndim == 1:
        return squeeze(op("BatchNormalization", unsqueeze(x, 0), *statistics, epsilon=float(p.eps)), 0)
    y = op("BatchNormalization", move_axis(x, axis, 1, x.ndim), *statistics, epsilon=float(p.eps))
    return move_axis(y, 1, axis, x.ndim)


def _standardised(x: Value, axes: Iterable[int], eps: float) -> tuple[Value, Value, Value]:
    """The data at zero mean and unit deviation, that mean and that deviation."""
    mean = reduced("Mean", x, axes)
    gaps = x - mean
    deviation = op("Sqrt", reduced("Mean", gaps * gaps, axes) + eps)
    return gaps / deviation, mean, deviation


@translates("LayerNorm")
def _layer_norm(p: OwnParams, x: Value, gamma: Value, beta: Value) -> list[Value]:
    y = op("LayerNormalization", move_axis(x, p.axis, -1, x.ndim), gamma, beta, axis=-1, epsilon=float(p.eps))
    moments = _standardised(x, [p.axis], p.eps)[1:] if p.output_mean_var else ()
    return [move_axis(y, -1, p.axis, x.ndim), *moments]


@translates("GroupNorm")
def _group_norm(p: OwnParams, x: Value, gamma: Value, beta: Value) -> list[Value]:
    groups = reshape(x, [x.extents[0], p.num_groups, product(x.extents[1:]) // p.num_groups])
    y = reshape(op("InstanceNormalization", groups, gamma, beta, epsilon=float(p.eps)), x.extents)
    moments = _standardised(groups, [2], p.eps)[1:] if p.output_mean_var else ()
    return [y, *(squeeze(moment, 2) for moment in moments)]


@translates("InstanceNorm")
def _instance_norm(p: OwnParams, x: Value, gamma: Value, beta: Value) -> Value:
    added = [2] * (x.ndim == 2)
    return squeeze(op("InstanceNormalization", unsqueeze(x, *added), gamma, beta, epsilon=float(p.eps)), *added)


@translates("L2Normalization")
def _l2_normalization(p: OwnParams, x: Value) -> Value:
    axes = [1] if p.mode == "channel" else range(1 if p.mode == "instance" else 2, x.ndim)
    return x / op("Sqrt", reduced("Sum", x * x, axes) + p.eps)


@translates("LRN")
def _lrn(p: OwnParams, x: Value) -> Value:
    images = x if x.ndim == 4 else reshape(x, [*x.extents[:2], product(x.extents[2:]), 1])
    y = op("LRN", images, size=p.nsize, alpha=float(p.alpha), beta=float(p.beta), bias=float(p.knorm))
    return y if x.ndim == 4 else reshape(y, x.extents)


translate(
    {
        "BatchNorm BatchNorm_v1 _contrib_SyncBatchNorm": _batch_norm,
        "_contrib_BatchNormWithReLU": lambda *arguments: op("Relu", _batch_norm(*arguments)),
    }
)
