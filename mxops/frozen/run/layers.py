"""The plans of fused layers, and of pooling over images whose channels lie last."""

import math
from collections.abc import Iterable

import numpy as np

from mxops.base.params import Params
from mxops.base.shapes import read_axis
from mxops.base.types import Array, Shape
from mxops.base.views import View
from mxops.frozen.fused import FLOAT, Fused
from mxops.frozen.phases import windows_by_phase
from mxops.frozen.run.layouts import as_pixels, reshaped_in_place, scratch_with_last
from mxops.kernels.copy.plan import as_dense, plan_copy, plan_fill
from mxops.kernels.elementwise.plan import plan_elementwise
from mxops.kernels.elementwise.terms import Expression, Term, term
from mxops.kernels.frozen.filters import Filters, Shelf, packed_filters
from mxops.kernels.frozen.layer import Method
from mxops.kernels.frozen.layers import Epilogue, Layer
from mxops.kernels.frozen.plan import plan_layer
from mxops.kernels.steps import Plan, Step
from mxops.kernels.window.geometry import Slide, Window
from mxops.kernels.window.pooling import covers_plane
from mxops.ops.nn.adaptive_pooling import AdaptivePoolingParams
from mxops.ops.nn.convolution_entries import ConvolutionParams, DeconvolutionParams
from mxops.ops.nn.dense import FullyConnectedParams
from mxops.ops.nn.poolings import PoolingParams, counts_under
from mxops.ops.nn.windows import channels_first, in_layout

_MOST_POOLED_TAPS = 256
_WIDE = 16  # channels that fill a vector at any level


def _one_by_one(extent: int) -> Slide:
    return Slide(extent, 1, 1, 0, 1, extent)


def _in_two_axes(samples: int, window: Window) -> tuple[int, tuple[Slide, Slide]]:
    """Of three axes, the first or the other two must be taken one by one."""
    first, *others = window
    if len(others) == 2 and first == _one_by_one(first.extent):
        return samples * first.extent, (others[0], others[1])
    return samples, (first, others[0] if len(others) == 1 else _one_by_one(math.prod(s.extent for s in others)))


def _pointwise(shape: Shape) -> tuple[int, tuple[Slide, Slide]]:
    """The samples and the window of pixels that lie in this shape. An image keeps its rows, for chains."""
    if len(shape) >= 3:
        return math.prod(shape[:-2]), (_one_by_one(shape[-2]), _one_by_one(shape[-1]))
    return 1, (_one_by_one(math.prod(shape)), _one_by_one(1))


def _readable(view: View, axis: int) -> tuple[Plan, View]:
    if pixels := as_pixels(view, axis):
        return [], pixels
    copy = scratch_with_last(view.shape, view.dtype, axis)
    return plan_copy(view, copy), _readable(copy, axis)[1]


def _writable(view: View, axis: int) -> tuple[View, Plan]:
    if pixels := as_pixels(view, axis):
        return pixels, []
    staged = scratch_with_last(view.shape, view.dtype, axis)
    return _writable(staged, axis)[0], plan_copy(staged, view)


def _plan_epilogue(epilogue: Epilogue, sums: View, axis: int, addend: View | None, out: View) -> Plan:
    """As an elementwise chain, for what the tile cannot take."""

    def by_channel(vector: Array) -> View:
        return View.constant(vector.reshape(-1, *[1] * (sums.ndim - 1 - axis % sums.ndim)))

    found: Expression = sums
    for function, vector in ("multiply", epilogue.scale), ("add", epilogue.bias):
        found = found if vector is None else term(function, found, by_channel(vector))
    found = term("add", found, addend) if addend and not epilogue.adds_late else found
    if epilogue.bounds is not None:
        found = term("clip", found, constants=View.constant(epilogue.bounds))
    elif epilogue.slopes is not None:
        found = term("leaky", found, by_channel(epilogue.slopes))
    elif epilogue.function is not None:
        constants = None if epilogue.constants is None else View.constant(epilogue.constants)
        found = term(epilogue.function, found, constants=constants)
    return plan_elementwise({out: term("add", found, addend) if addend and epilogue.adds_late else found}, FLOAT)


def _plan_scaling(name: str, epilogue: Epilogue, data: View, axis: int, out: View) -> Plan | None:
    """As a layer of one tap, if the channels lie last."""
    source, target = (as_pixels(view, axis) if view.dtype == FLOAT else None for view in (data, out))
    if not (source and target) or data.shape[axis] == 1 or epilogue.scale is None:
        return None
    samples, window = _pointwise(data.shape[:axis] + data.shape[axis + 1 :])
    filters, rest = packed_filters(epilogue.scale.reshape(-1, 1, 1), 1, Shelf()), epilogue._replace(scale=None)
    return plan_layer(Layer(name, Method.WEIGH, window, samples, filters, rest, source, target))


def plan_term(name: str, found: Term, out: View) -> Plan:
    """A lone ReLU of an image runs as a layer, so that it does not cut a run of layers in two."""
    data = found.operands[0]
    if found.function == "relu" and isinstance(data, View) and data.ndim > 2 and data.size and data.shape[1] >= _WIDE:
        epilogue = Epilogue(np.ones(data.shape[1], FLOAT), bounds=np.array([0, math.inf], FLOAT))
        if plan := _plan_scaling(name, epilogue, data, 1, out):
            return plan
    return plan_elementwise({out: found})


def _windows(params: ConvolutionParams, data: Shape, out: Shape) -> Iterable[tuple[list[slice], Window]]:
    """For each set of filters, the places that it gives and its window."""
    how, extents, places = params.filtering(data), *(channels_first(shape, params.layout)[2:] for shape in (data, out))
    if isinstance(params, DeconvolutionParams):
        return windows_by_phase(params, how.pad, extents, places)
    window = tuple(map(Slide, extents, params.kernel, how.stride, how.pad, how.dilate, places))
    return [([slice(None)] * len(window), window)]


def _plan_filtering(name: str, fused: Fused, epilogue: Epilogue, data: View, addend: View | None, out: View) -> Plan:
    params, plan, method = fused.params, list[Step](), Method.WEIGH if fused.is_depthwise else Method.MIX
    if not data.size:  # every window reads padding alone
        zeros = View.scratch(out.shape, FLOAT)
        return plan_fill(zeros) + _plan_epilogue(epilogue, zeros, fused.axis, addend, out)
    if isinstance(params, FullyConnectedParams):
        if not (matrix := reshaped_in_place(data, params.matrix_shape(data.shape))):
            plan, dense = as_dense(data)
            matrix = dense.reshaped(params.matrix_shape(data.shape))
        data, pieces = matrix, [(addend, out, *_pointwise(matrix.shape[:1]))]
    else:
        assert isinstance(params, ConvolutionParams)
        pieces = []
        for places, window in _windows(params, data.shape, out.shape):
            region = in_layout((slice(None), slice(None), *places), params.layout)
            pieces.append((addend and addend.sliced(region), out.sliced(region), *_in_two_axes(data.shape[0], window)))
    before, source = _readable(data, fused.axis)
    plan += before
    for filters, (addend, out, samples, slides) in zip(fused.filters, pieces, strict=True):
        if out.size:
            staging, added = _readable(addend, fused.axis) if addend else ([], None)
            target, after = _writable(out, fused.axis)
            layer = Layer(name, method, slides, samples, filters, epilogue, source, target, added)
            plan += staging + plan_layer(layer) + after
    return plan


def plan_fused(name: str, fused: Fused, data: View, addend: View | None, out: View) -> Plan:
    if not out.size:
        return []
    if not fused.filters:
        axis, epilogue = read_axis(fused.axis, data.ndim), fused.epilogue
        return _plan_scaling(name, epilogue, data, axis, out) or _plan_epilogue(epilogue, data, axis, None, out)
    _, (shape,) = fused.own_shapes([data.shape], [None]) if addend else (None, (out.shape,))
    if not addend or shape == addend.shape:
        return _plan_filtering(name, fused, fused.epilogue, data, addend, out)
    sums = scratch_with_last(tuple(extent or 0 for extent in shape or ()), FLOAT, fused.axis)
    plan = _plan_filtering(name, fused, Epilogue(), data, None, sums)
    return plan + _plan_epilogue(fused.epilogue, sums, fused.axis, addend, out)


def _as_pooling(params: Params, data: View) -> PoolingParams | None:
    if isinstance(params, AdaptivePoolingParams) and data.size:
        (height, rest), (width, other_rest) = map(divmod, data.shape[2:], (size or 1 << 62 for size in params.sizes))
        return None if rest or other_rest else PoolingParams((height, width), "avg", (height, width))
    return params if type(params) is PoolingParams and params.pool_type in ("max", "avg") else None


def plan_pooling(name: str, params: Params, data: View, out: View) -> Plan | None:
    """None where the operator's own plan must serve."""
    if not (pooling := _as_pooling(params, data)) or data.dtype != FLOAT or data.ndim > 4 or not data.size * out.size:
        return None
    shape, axis = channels_first(data.shape, pooling.layout), channels_first(range(data.ndim), pooling.layout)[1]
    window, (samples, channels), source = pooling.window(shape), shape[:2], as_pixels(data, axis)
    counts, taps = counts_under(window, pooling.count_include_pad is not False), math.prod(s.taps for s in window)
    is_mean_of_all = pooling.pool_type == "avg" and covers_plane(window)
    if not source or channels == 1 or (taps > _MOST_POOLED_TAPS and not is_mean_of_all):
        return None
    filters, epilogue, method = Filters(1, 1, channels), Epilogue(), Method.MAXIMISE
    target, after = _writable(out, axis)
    if pooling.pool_type == "avg":
        if counts.size == 1:
            epilogue = Epilogue(scale=np.full(channels, 1 / max(counts.item(), 1), FLOAT))
        else:
            divisors = np.maximum(counts, 1).astype(FLOAT)[(..., None) if axis > 1 else ...]
            after += plan_elementwise({out: term("divide", out, View.constant(divisors))})
        method = Method.AVERAGE if is_mean_of_all else Method.WEIGH
    if method == Method.WEIGH:
        filters = packed_filters(np.ones((channels, 1, taps), FLOAT), 1, Shelf())
    samples, slides = _in_two_axes(samples, window)
    return plan_layer(Layer(name, method, slides, samples, filters, epilogue, source, target)) + after
