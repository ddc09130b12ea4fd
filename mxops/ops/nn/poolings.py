"""Pooling, and its older form."""

import dataclasses
import functools
import math
from typing import Literal

import numpy as np

from mxops.base import attributes
from mxops.base.dtypes import FLOATS
from mxops.base.params import Params, attribute
from mxops.base.shapes import Extents, Shapes, merge
from mxops.base.types import Array, Shape
from mxops.core.call.execution import call
from mxops.core.definition import BackwardEntry, Gradient
from mxops.core.dtype_rules import SharedDType
from mxops.core.gradients.composition import Composition
from mxops.core.gradients.formula import F, Value, constant
from mxops.core.operator import Operator
from mxops.core.table import register
from mxops.core.types import Operand, Output, Request, Result
from mxops.kernels.window.geometry import Slide, Window
from mxops.ops.nn.window_folds import window_maximum, window_sum
from mxops.ops.nn.windows import channels_first, check_axes, in_layout, read_layout, read_margins

# So that no position in a padded image overflows.
_LARGEST_ENTRY = 2**31 - 1


class PoolingParams(Params):
    kernel: Shape = attribute(read_margins, ())
    pool_type: str = attribute(attributes.choice("max", "avg", "sum", "lp"), "max")
    stride: Shape = attribute(read_margins, ())
    pad: Shape = attribute(read_margins, ())
    global_pool: bool = attribute(attributes.flag, False)
    pooling_convention: str = attribute(attributes.choice("valid", "full", "same"), "valid")
    p_value: int | None = attribute(attributes.optional(attributes.integer), None)
    count_include_pad: bool | None = attribute(attributes.optional(attributes.flag), None)
    layout: str | None = attribute(read_layout, None)
    cudnn_off: bool = attribute(attributes.flag, False)

    def check(self) -> None:
        if self.pool_type == "lp" and not 1 <= (self.p_value or 0) <= _LARGEST_ENTRY:
            raise ValueError(f"p_value is {self.p_value}, but pool_type 'lp' needs a positive one below 2**31")
        if self.global_pool:
            return
        is_same = self.pooling_convention == "same"
        if is_same and any(self.pad):
            raise ValueError(f"pad is {self.pad}, but pooling_convention 'same' takes none")
        # MXNet wants three zeros of pad beside 'same', whatever the kernel.
        check_axes(self.kernel, self.layout, stride=self.stride, pad=() if is_same else self.pad)
        for name, entries, lowest in ("kernel", self.kernel, 1), ("stride", self.stride, 1), ("pad", self.pad, 0):
            if not all(lowest <= entry <= _LARGEST_ENTRY for entry in entries):
                raise ValueError(f"{name} is {entries}, but each entry must be from {lowest} to {_LARGEST_ENTRY}")

    def slide(self, axis: int, extent: int) -> Slide:
        """It has no place if the kernel does not fit."""
        if self.global_pool:
            return Slide(extent, max(extent, 1), 1, 0, 1, 1)
        taps, stride = self.kernel[axis], self.stride[axis] if self.stride else 1
        pad = self.pad[axis] if any(self.pad) else 0
        room = extent + 2 * pad - taps
        last_start = {"valid": room, "full": room + stride - 1, "same": extent - 1}[self.pooling_convention]
        return Slide(extent, taps, stride, pad, 1, last_start // stride + 1 if room >= 0 else 0)

    def window(self, data: Shape) -> Window:
        return tuple(self.slide(axis, extent) for axis, extent in enumerate(data[2:]))


def _places(params: PoolingParams, data: Extents, axis: int, extent: int | None) -> int | None:
    if extent is None:
        return 1 if params.global_pool else None
    if places := params.slide(axis, extent).places:
        return places
    padding = f", even with the pad {params.pad}" if any(params.pad) else ""
    raise ValueError(f"the kernel {params.kernel} does not fit data of shape {data}{padding}")


def _extent(params: PoolingParams, axis: int, places: int | None) -> int | None:
    """Only with a stride of one do the places decide it."""
    if places is None or params.global_pool or (params.stride and params.stride[axis] > 1):
        return None
    if params.pooling_convention == "same":
        return places
    extent = places - 1 + params.kernel[axis] - (2 * params.pad[axis] if params.pad else 0)
    return extent if extent >= 0 else None


def _shapes(params: PoolingParams, inputs: Shapes, outputs: Shapes) -> tuple[Shapes, Shapes]:
    (data,), (out,), layout = inputs, outputs, params.layout
    rank = len(layout) if layout else None if params.global_pool else len(params.kernel) + 2
    if data is None:
        if not (rank := rank or len(out or ())):
            return inputs, outputs
        data = (None,) * rank
    if len(data) != (rank or len(data)) or not 3 <= len(data) <= 5:
        reason = f"the layout {layout!r}" if layout else f"the kernel {params.kernel}" if rank else "global pooling"
        raise ValueError(f"data has shape {data}, but {reason} needs {rank or '3, 4 or 5'} axes")
    samples, channels, *extents = channels_first(data, layout)
    places = [_places(params, data, axis, extent) for axis, extent in enumerate(extents)]
    out = merge(out, in_layout((samples, channels, *places), layout), "the output")
    assert out is not None
    samples, channels, *places = channels_first(out, layout)
    extents = [_extent(params, axis, count) for axis, count in enumerate(places)]
    return [in_layout((samples, channels, *extents), layout)], [out]


def counts_under(window: Window, includes_pad: bool) -> Array:
    """How many positions lie under each place. An axis along which that never changes has one entry."""
    factors = []
    for slide in window:
        starts, margin = np.arange(slide.places) * slide.stride - slide.pad, slide.pad * includes_pad
        counts = np.clip(starts + slide.taps, -margin, slide.extent + margin) - np.maximum(starts, -margin)
        factors.append(np.maximum(counts[:1] if (counts == counts[0]).all() else counts, 0.0))
    return functools.reduce(np.multiply.outer, factors)


def _power_norm(window: Window, data: Value, power: int) -> Value:
    """An odd power keeps its sign. The root is kept away from zero, where its slope is infinite."""
    total = window_sum(window, data.astype(np.dtype(np.float64)) ** power)
    return (F.sign(total) * F.where(total, F.abs(total), F.ones_like(total)) ** (1 / power)).astype(data.dtype)


def _pooled_planes(params: PoolingParams, data: Value) -> Value:
    window = params.window(data.shape)
    if params.pool_type == "max":
        return window_maximum(window, data)
    if params.pool_type == "avg":
        counts = counts_under(window, includes_pad=params.count_include_pad is not False)
        return window_sum(window, data) / constant(np.maximum(counts, 1), data.dtype)
    if params.pool_type == "lp" and params.p_value and params.p_value > 1:
        return _power_norm(window, data, params.p_value)
    return window_sum(window, data)


def _pooled(params: PoolingParams, data: Value) -> Value:
    there, back = channels_first(range(data.ndim), params.layout), in_layout(range(data.ndim), params.layout)
    if there == tuple(range(data.ndim)):
        return _pooled_planes(params, data)
    return F.transpose(_pooled_planes(params, F.transpose(data, axes=there)), axes=back)


_POOLED = Composition(_pooled)
POOLING = register(
    Operator(
        name="Pooling",
        aliases=("_npx_pooling",),
        params=PoolingParams,
        shapes=_shapes,
        dtypes=SharedDType(FLOATS),
        plan=_POOLED.plan,
        gradient=Gradient(_POOLED.gradient, inputs=(0,), entry=BackwardEntry(name="_backward_Pooling")),
        takes_strides=True,
        needs_scratch=True,
    )
)


class OldPoolingParams(Params):
    kernel: Shape = attribute(read_margins, ())
    pool_type: str = attribute(attributes.choice("max", "avg", "sum"), "max")
    stride: Shape = attribute(read_margins, ())
    pad: Shape = attribute(read_margins, ())
    global_pool: bool = attribute(attributes.flag, False)
    pooling_convention: str = attribute(attributes.choice("valid", "full"), "valid")

    def check(self) -> None:
        self.modern()

    def modern(self) -> PoolingParams:
        return PoolingParams(*dataclasses.astuple(self))


def _old_pooled(params: OldPoolingParams, data: Value) -> Value:
    """Its padding is zeros, even for a maximum, and an average is always over the whole kernel."""
    window = params.modern().window(data.shape)
    if params.pool_type != "max":
        total = window_sum(window, data)
        return total / math.prod(slide.taps for slide in window) if params.pool_type == "avg" else total
    largest = window_maximum(window, data)
    if not any(slide.pad for slide in window):
        return largest
    meets_pad = counts_under(window, includes_pad=True) > counts_under(window, includes_pad=False)
    floor = constant(np.where(meets_pad, 0, -np.inf), data.dtype).broadcast_to(largest.shape)
    return F.where(largest < floor, floor, largest)


_OLD_POOLED = Composition(_old_pooled)
register(
    Operator(
        name="Pooling_v1",
        params=OldPoolingParams,
        shapes=lambda params, inputs, outputs: _shapes(params.modern(), inputs, outputs),
        dtypes=SharedDType(FLOATS),
        plan=_OLD_POOLED.plan,
        gradient=Gradient(_OLD_POOLED.gradient, inputs=(0,), entry=BackwardEntry(name="_backward_Pooling_v1")),
        takes_strides=True,
        needs_scratch=True,
    )
)


def pooling(
    data: Operand,
    kernel: int | Shape = (),
    pool_type: Literal["max", "avg", "sum", "lp"] = "max",
    *,
    stride: int | Shape = (),
    pad: int | Shape = (),
    global_pool: bool = False,
    pooling_convention: Literal["valid", "full", "same"] = "valid",
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: str | None = None,
    cudnn_off: bool = False,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Reduce each channel under a sliding window.

    A maximum propagates NaN, and its gradient goes to the first of tied items. A window that holds nothing but
    padding gives minus infinity as its maximum, and otherwise zero.

    Parameters
    ----------
    data : array_like
        Floats of shape (samples, channels, ...), with one to three more axes.
    kernel : int or tuple of int
        The window's extent along each of those axes.
    pool_type : {"max", "avg", "sum", "lp"}, default "max"
        "lp" is the `p_value`-th root of the sum of such powers. An odd power keeps its sign.
    stride : int or tuple of int, optional
        One entry for each axis of the kernel; by default ones.
    pad : int or tuple of int, optional
        How far the window may reach past both ends of each axis; by default zeros.
    global_pool : bool, default False
        Reduce each whole channel, whatever `kernel`, `stride` and `pad` say.
    pooling_convention : {"valid", "full", "same"}, default "valid"
        "valid" drops a last window that overhangs the padding, and "full" keeps it. "same" takes no `pad`, and keeps
        every window that starts within the data.
    p_value : int, optional
        The power, which "lp" needs.
    count_include_pad : bool, optional
        Whether an average counts the padding, as it does by default. What overhangs the padding never counts.
    layout : {"NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"}, optional
        The order of the axes of `data` and of the result; by default channels first.
    cudnn_off : bool, default False
        Has no effect.

    Returns
    -------
    ndarray
        One item for each sample, channel and place of the window.

    Examples
    --------
    >>> mxops.pooling([[[1.0, 4.0, 2.0, 3.0, 5.0]]], 2, stride=2)
    array([[[4., 3.]]])
    >>> mxops.pooling([[[1.0, 4.0, 2.0, 3.0, 5.0]]], 2, "avg", stride=2, pooling_convention="full")
    array([[[2.5, 2.5, 5. ]]])
    """
    window = kernel, pool_type, stride, pad, global_pool, pooling_convention
    return call(POOLING, (data,), (*window, p_value, count_include_pad, layout, cudnn_off), out, req, name)
