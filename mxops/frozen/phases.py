"""A deconvolution as convolutions. Each has every `stride`th tap, and gives every `stride`th place of the result."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mxops.base.types import Array, Shape
from mxops.kernels.frozen.filters import Filters
from mxops.kernels.window.geometry import Slide, Window
from mxops.ops.nn.convolution_entries import DeconvolutionParams

_MOST_PHASES = 16


def has_phases(params: DeconvolutionParams) -> bool:
    """Each must have a tap."""
    strides = params.filled(params.stride, 1)
    is_plain = len(strides) <= 2 and set(params.dilate) <= {1} and math.prod(strides) <= _MOST_PHASES
    return is_plain and all(taps >= stride for taps, stride in zip(params.kernel, strides, strict=True))


def _turned(weight: Array, groups: int) -> Array:
    """Filters and channels change places in each group."""
    by_group = weight.reshape(groups, -1, *weight.shape[1:])
    return by_group.swapaxes(1, 2).reshape(-1, by_group.shape[1], *weight.shape[2:])


def _pieces(weight: Array, params: DeconvolutionParams) -> list[Array]:
    strides = params.filled(params.stride, 1)
    picks = [tuple(map(slice, (0, 0, *firsts), weight.shape, (1, 1, *strides))) for firsts in np.ndindex(strides)]
    return [np.flip(weight[pick], tuple(range(2, weight.ndim))) for pick in picks]


def weights_by_phase(weight: Array, params: DeconvolutionParams) -> list[Array]:
    """The channels of `weight` lie first."""
    return [_turned(piece, params.num_group) for piece in _pieces(weight, params)]


def whole_weight(phases: Sequence[Filters], shape: Shape, params: DeconvolutionParams) -> Array:
    weight = np.empty(shape, np.float32)
    for piece, filters in zip(_pieces(weight, params), phases, strict=True):
        piece[...] = _turned(filters.unpacked(), params.num_group).reshape(piece.shape)
    return weight


def windows_by_phase(
    params: DeconvolutionParams, pads: Shape, extents: Shape, places: Shape
) -> Iterator[tuple[list[slice], Window]]:
    """With the places that each gives. A window's pad may be negative."""
    strides = params.filled(params.stride, 1)
    for firsts in np.ndindex(strides):
        region, window = [], []
        for first, span, stride, pad, extent, end in zip(
            firsts, params.kernel, strides, pads, extents, places, strict=True
        ):
            start, taps = (first - pad) % stride, len(range(first, span, stride))
            region.append(slice(start, end, stride))
            window.append(Slide(extent, taps, 1, taps - 1 - (start + pad) // stride, 1, len(range(start, end, stride))))
        yield region, tuple(window)
