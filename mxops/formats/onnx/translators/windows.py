"""Convolution and pooling."""

import math
from collections.abc import Sequence

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import filled, padded, positions, reduced, scalar, transpose
from mxops.formats.onnx.table import translates
from mxops.formats.onnx.values import Call, Extent, Value, cast, constant, op, require
from mxops.ops.nn.windows import channels_first, in_layout

# Some releases of ONNX Runtime fold a padding of plain zeros into the pooling after it, which changes the result.
_ZERO = -0.0


def _to_channels_first(x: Value, layout: str | None) -> Value:
    return transpose(x, channels_first(range(x.ndim), layout))


def _filtered(kind: str, p: OwnParams, x: Value, weight: Value, *bias: Value, **margins: Sequence[int]) -> Value:
    window = {"kernel_shape": p.kernel, "strides": p.filled(p.stride, 1), "dilations": p.filled(p.dilate, 1)}
    operands = _to_channels_first(x, p.layout), _to_channels_first(weight, p.layout)
    y = op(kind, *operands, *bias, group=p.num_group, **window, **margins)
    return transpose(y, in_layout(range(x.ndim), p.layout))


@translates("Convolution")
def _convolution(p: OwnParams, *inputs: Value) -> Value:
    return _filtered("Conv", p, *inputs, pads=p.filled(p.pad, 0) * 2)


@translates("Deconvolution")
def _deconvolution(p: OwnParams, x: Value, *weights: Value) -> Value:
    pad, adj = p.filled(p.pad, 0), p.filled(p.adj, 0)
    if p.has_target:
        cuts = []
        for axis, extent in enumerate(channels_first(x.extents, p.layout)[2:]):
            require(isinstance(extent, int), "with a target_shape and free extents")
            span, stride, _ = p.along(axis)
            cuts.append((extent - 1) * stride + span - p.target_shape[axis])
        pad, adj = [(cut + 1) // 2 for cut in cuts], [cut % 2 for cut in cuts]
    return _filtered("ConvTranspose", p, x, *weights, pads=pad * 2, output_padding=adj)


def _overhang(convention: str, extent: Extent, kernel: int, stride: int, pad: int) -> int:
    """How far the last window may reach past the padding. Runtimes disagree on `ceil_mode`, so it is not used."""
    if convention == "valid":
        return 0
    if isinstance(extent, Value):
        return stride - 1 if convention == "full" else kernel - 1
    return (kernel - extent - 2 * pad) % stride if convention == "full" else max(kernel - 1 - (extent - 1) % stride, 0)


class _Windows:
    """Pooling over data with its channels first."""

    def __init__(self, p: OwnParams, extents: Sequence[Extent]) -> None:
        self.extents, self.kernel, self.taps = extents, p.kernel, math.prod(p.kernel)
        self.stride, self.before = p.stride or [1] * len(p.kernel), list(p.pad) if any(p.pad) else [0] * len(p.kernel)
        axes = zip(extents, self.kernel, self.stride, self.before, strict=True)
        self.overhang = [_overhang(p.pooling_convention, *axis) for axis in axes]
        self.after = [pad + more for pad, more in zip(self.before, self.overhang, strict=True)]
        # ONNX Runtime takes only margins that leave an item in every window.
        self.are_narrow = all(pad < taps for pad, taps in zip(self.after, self.kernel, strict=True))

    def pooled(self, kind: str, x: Value, filling: float | None = None, **attributes: int) -> Value:
        """The operator pads by itself, unless there is a `filling`."""
        pads = self.before + self.after
        if filling is not None:
            x, pads = padded(x, [0, 0, *self.before], [0, 0, *self.after], filling), [0] * len(pads)
        return op(kind, x, kernel_shape=self.kernel, strides=self.stride, pads=pads, **attributes)

    def largest(self, x: Value) -> Value:
        if self.are_narrow:
            return self.pooled("MaxPool", x)
        y = self.pooled("MaxPool", x, -math.inf)  # runtimes start from the lowest finite number
        return op("Where", op("Equal", y, float(np.finfo(x.dtype).min)), -math.inf, y)

    def mean_of_taps(self, x: Value) -> Value:
        return self.pooled("AveragePool", x, None if self.are_narrow else _ZERO, count_include_pad=1)

    def mean(self, x: Value, counts_pad: bool) -> Value:
        """The overhang is never counted."""
        if counts_pad and not any(self.overhang):
            return self.mean_of_taps(x)
        if self.are_narrow and not (counts_pad and any(self.before)):
            return self.pooled("AveragePool", x, count_include_pad=0)
        margins = [0, 0, *self.before]
        counted = padded(filled([1, 1, *self.extents], 1, x.dtype), margins, margins, 1 if counts_pad else _ZERO)
        counted = padded(counted, [0] * len(margins), [0, 0, *self.overhang], _ZERO)
        share = op("AveragePool", counted, kernel_shape=self.kernel, strides=self.stride)
        return self.mean_of_taps(x) / op("Max", share, 1 / self.taps)


def _unfoldable(x: Value) -> Value:
    """If the model itself has padded it with zeros, the same with `_ZERO`."""
    match x.call:
        case Call("Pad", [source, widths, Value(items=filling)], attributes) if filling == 0:
            return op("Pad", source, widths, constant(_ZERO, x.dtype), **attributes)
    return x


def _pooled(p: OwnParams, x: Value, is_old: bool) -> Value:
    windows = None if p.global_pool else _Windows(p, x.extents[2:])
    x = _unfoldable(x) if windows else x
    if p.pool_type == "max":
        if windows and is_old and any(windows.before):  # its padding is zeros
            margins = [0, 0, *windows.before]
            x = padded(x, margins, margins, _ZERO)
            windows.before, windows.after = [0] * len(windows.before), windows.overhang
        return windows.largest(x) if windows else op("GlobalMaxPool", x)
    if p.pool_type == "avg":
        if windows is None:
            return op("GlobalAveragePool", x)
        return windows.mean_of_taps(x) if is_old else windows.mean(x, p.count_include_pad is not False)
    power = p.p_value if p.pool_type == "lp" else 1
    terms = x if power == 1 else op("Pow", x, constant(power, x.dtype))
    total = windows.mean_of_taps(terms) * windows.taps if windows else reduced("Sum", terms, range(2, x.ndim))
    return total if power == 1 else op("Sign", total) * op("Pow", op("Abs", total), constant(1 / power, x.dtype))


@translates("Pooling")
def _pooling(p: OwnParams, x: Value) -> Value:
    return transpose(_pooled(p, _to_channels_first(x, p.layout), is_old=False), in_layout(range(x.ndim), p.layout))


@translates("Pooling_v1")
def _old_pooling(p: OwnParams, x: Value) -> Value:
    return _pooled(p, x, is_old=True)


def _bin_weights(extent: Extent, bins: int, like: Value) -> Value:
    """Each item's share in each bin's mean, as (bins, extent)."""
    at, number, size = positions(extent), positions(bins, 1), scalar(extent)
    start, stop = number * size // bins, ((number + 1) * size + (bins - 1)) // bins
    return cast(~(at < start) & (at < stop), like.dtype) / cast(stop - start, like.dtype)


@translates("_contrib_AdaptiveAvgPooling2D")
def _adaptive_pooling(p: OwnParams, x: Value) -> Value:
    rows, columns = ((p.output_size or (1,)) * 2)[:2]
    height, width = x.extents[2:]
    if rows == columns == 1:
        return op("GlobalAveragePool", x)
    if isinstance(height, int) and isinstance(width, int) and rows * columns and height % rows == width % columns == 0:
        kernel = height // rows, width // columns
        return op("AveragePool", x, kernel_shape=kernel, strides=kernel)
    across = op("MatMul", x, transpose(_bin_weights(width, columns, x), (1, 0)))
    return op("MatMul", _bin_weights(height, rows, x), across)
