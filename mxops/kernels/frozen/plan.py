"""Choosing a layer's method, and cutting it into units."""

import functools
import math

import numpy as np

from mxops.base.types import Array
from mxops.base.views import View
from mxops.kernels.frozen.direct import PIXELS_IN_TILE, VECTOR_LANES
from mxops.kernels.frozen.filters import parts
from mxops.kernels.frozen.layer import Method
from mxops.kernels.frozen.layers import Blocking, Layer, Stage
from mxops.kernels.frozen.winograd import matrices_size, squares_along
from mxops.kernels.steps import Plan

_ENOUGH_UNITS = 32
_SMALLEST_UNIT = 200_000  # in operations
# What should stay in the second cache: a stretch of a panel's weights, and the pixels that all panels read.
_STRETCH_BYTES = 128 << 10
_BLOCK_BYTES = 192 << 10
_MOST_TILES_IN_BLOCK = 32
# Every thread reads all of an image that is no larger, if that spares it half the weights.
_SMALL_IMAGE_BYTES = 1 << 20

# Winograd's transforms, in multiply-adds of vectors: of a square's channels, of its filters, and of the weights.
_IMAGE_COST, _RESULT_COST, _FILTER_COST = 300, 200, 200
_HANDOVER_COST = 60_000  # of a second stage, whose input another thread has made
_SQUARES_AT_ONCE = 18
_FEW_SQUARES = 66
_FILTER_BLOCK_ITEMS = 2048


def _blocks(most: int, wanted: int) -> int:
    """A count that divides evenly among a team, if the units are few."""
    wanted = max(1, min(most, wanted))
    return min(most, 1 << (wanted - 1).bit_length()) if wanted < 16 else min(most, parts(wanted, 4) * 4)


def _affordable_units(layer: Layer) -> int:
    return max(1, min(_ENOUGH_UNITS, max(layer.operations, 16 * layer.filters.nbytes) // _SMALLEST_UNIT))


def _mixing(layer: Layer) -> Blocking:
    filters, pixels = layer.filters, layer.target.shape[0]
    tiles, depth = parts(pixels, PIXELS_IN_TILE), layer.taps * filters.channels
    longest = _STRETCH_BYTES // (4 * filters.panel_width)
    depth_block = longest if filters.channels <= longest else parts(filters.channels, parts(filters.channels, longest))
    units = _affordable_units(layer)
    panels_first = filters.panels > 1 and layer.source.nbytes <= min(filters.nbytes, _SMALL_IMAGE_BYTES)
    if panels_first:
        blocks = _blocks(parts(tiles, 4), parts(min(units, 8), filters.panels))
    else:
        tile_bytes = 4 * PIXELS_IN_TILE * min(depth, 4 * filters.channels)
        per_block = max(8, min(_MOST_TILES_IN_BLOCK, _BLOCK_BYTES // tile_bytes))
        blocks = _blocks(tiles, max(parts(tiles, per_block), parts(units, filters.panels), min(units, 2)))
    return Blocking(pixels, blocks, PIXELS_IN_TILE, units > 1, panels_first, depth_block)


def _by_channel(layer: Layer) -> Blocking:
    pixels = layer.target.shape[0]
    units = min(_ENOUGH_UNITS, parts(layer.target.size * (layer.taps + 4), _SMALLEST_UNIT // 4))
    if layer.method == Method.AVERAGE:
        return Blocking(pixels, _blocks(pixels, units), splits_panels=units > pixels)
    return Blocking(pixels, _blocks(parts(pixels, PIXELS_IN_TILE), units), PIXELS_IN_TILE)


def _squares(layer: Layer) -> int:
    return layer.samples * math.prod(squares_along(slide.places, slide.dilate) for slide in layer.window)


def _winograd_pays(layer: Layer) -> bool:
    filters = layer.filters
    if any((slide.taps, slide.stride) != (3, 1) for slide in layer.window):
        return False
    if filters.groups > 1 and filters.channels % VECTOR_LANES:
        return False
    vectors, squares = parts(filters.size, VECTOR_LANES), _squares(layer)
    each = (36 * filters.channels + _RESULT_COST) * vectors + _IMAGE_COST * parts(filters.channels, VECTOR_LANES)
    # Tap by tap, a wide border of padding is passed over.
    taps = math.prod(max(1, 3 - 2 * max(slide.pad - 1, 0) / slide.places) for slide in layer.window)
    direct = taps * layer.target.shape[0] * filters.channels * vectors
    return squares * each + _FILTER_COST * filters.channels * vectors + _HANDOVER_COST < 0.8 * direct


def _plan_winograd(layer: Layer) -> Plan:
    filters, squares, units = layer.filters, _squares(layer), _affordable_units(layer)
    depth = parts(filters.channels, VECTOR_LANES) * VECTOR_LANES
    if squares > filters.size:
        blocks = _blocks(parts(squares, 2), max(parts(squares, _SQUARES_AT_ONCE), min(units, 2)))
        blocking = Blocking(squares, blocks, 2, depth_block=depth, block_items=2 * parts(parts(squares, 2), blocks))
        size = filters.panels * matrices_size(filters.channels * filters.panel_width)
        first = Method.TRANSFORM_FILTERS, Blocking(filters.channels, min(4, filters.channels), 1, True)
    else:
        shorter = _FILTER_BLOCK_ITEMS // filters.panel_width // VECTOR_LANES * VECTOR_LANES
        is_cut = squares <= _FEW_SQUARES and shorter < depth and (filters.groups == 1 or depth % shorter == 0)
        blocks = _blocks(parts(squares, 12), parts(min(units, 2), filters.panels))
        at_once = parts(parts(squares, blocks), parts(parts(squares, blocks), _FEW_SQUARES) * 2) * 2
        blocking = Blocking(squares, blocks, 2, True, True, shorter if is_cut else depth, at_once, shares_image=True)
        size = filters.groups * parts(depth, blocking.depth_block) * matrices_size(squares * blocking.depth_block)
        first = Method.TRANSFORM_IMAGE, blocking._replace(blocks=_blocks(squares, 8), grain=1, splits_panels=False)
    layer = layer._replace(method=Method.WINOGRAD, shared=View.scratch((1, size), np.float32), blocking=blocking)
    # The first stage leaves the target alone, so it does not name it.
    before = layer._replace(method=first[0], blocking=first[1], target=layer.shared, addend=None)  # type: ignore[arg-type]
    return Stage([before]).as_plan() + Stage([layer]).as_plan()


@functools.lru_cache(maxsize=16)
def _padding(channels: int, value: float) -> Array:
    return np.full(channels, value, np.float32)


def plan_layer(layer: Layer) -> Plan:
    """The source and the target must not be empty."""
    channels = 1 << layer.source.shape[1].bit_length()
    layer = layer._replace(padding=_padding(channels, -np.inf if layer.method == Method.MAXIMISE else 0))
    if layer.method != Method.MIX:
        return Stage([layer._replace(blocking=_by_channel(layer))]).as_plan()
    if _winograd_pays(layer):
        return _plan_winograd(layer)
    return Stage([layer._replace(blocking=_mixing(layer))]).as_plan()
