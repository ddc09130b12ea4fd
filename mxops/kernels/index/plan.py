"""Lookups by index, and their gradients. Every view is dense, but for the table of a gather or pick.

A table is (slabs, extent, inner), as `View.around` gives it. `take` shares one list of indices among the slabs;
`pick` has an index for each slab and inner position. Steps raise for a bad index before they write anything.
"""

from collections.abc import Callable

import numpy as np

from mxops.base.types import Array, DType
from mxops.base.views import View
from mxops.kernels.blocks.codes import Bounds
from mxops.kernels.blocks.tiling import outgrows_cache
from mxops.kernels.copy.plan import as_dense, plan_copy, plan_fill
from mxops.kernels.index.gather import Gather
from mxops.kernels.index.groups import Groups
from mxops.kernels.index.lookup import Lookup
from mxops.kernels.index.one_hot import OneHot
from mxops.kernels.index.positions import Resolve
from mxops.kernels.index.scatter_by_band import MOST_BANDS, ScatterByBand
from mxops.kernels.index.scatter_by_group import ScatterByGroup
from mxops.kernels.index.scatter_by_slab import ScatterBySlab
from mxops.kernels.runtime.memory import empty
from mxops.kernels.steps import Plan, numpy_step, step

_MANY_SLABS = 16
_LONG_ROW = 64
_FEWEST_RESOLVED = 16 << 10
_NARROW_ROW = 16
_SMALL_SLAB = 4096
_LARGEST_SLAB = 1 << 20
_BAND_ITEMS = 16 << 10
_FEWEST_BANDS = 16
_INT64 = np.dtype(np.int64)


def _resolver(indices: View, name: str, extent: int, bounds: Bounds) -> Resolve:
    if extent == 0 and indices.size and bounds != Bounds.SKIP:
        raise IndexError(f"{name} cannot point into an empty axis")
    return Resolve(indices, name, extent, bounds)


def position_finder(indices: View, name: str, extent: int, bounds: Bounds) -> Callable[[Array], Array]:
    """For sparse kernels, which have no plan: a function from indices to a new array of their positions."""
    resolve = _resolver(indices, name, extent, bounds)

    def find_positions(index_array: Array) -> Array:
        positions = empty((indices.size,), _INT64)
        resolve(index_array, positions)
        return positions

    return find_positions


def _positions(indices: View, name: str, extent: int, bounds: Bounds, native: Bounds | None) -> tuple[Plan, View]:
    """Indices as int64 positions. A kernel takes int64 ones as they are, if their `bounds` are its `native` ones."""
    resolve = _resolver(indices, name, extent, bounds)
    if indices.dtype == np.int64 and bounds == native:
        return [], indices
    positions = View.scratch((indices.size,), _INT64)
    return step(resolve, indices, positions), positions


def _plan_lookup(lookup: Lookup, table: View, positions: View, result: View) -> Plan:
    if result.size == 0 or lookup.extent == 0:
        return []
    streams = not result.adds and outgrows_cache(min(table.nbytes, result.nbytes), result.nbytes)
    return step(Gather(lookup, result, streams), table, positions, result)


def _by_fancy_indexing(table: View, axis: int, positions: View, result: View) -> Plan:
    """For a strided table, of which the kernel would need a packed copy. `positions` has its rank in a pick."""

    def look_up(array: Array, places: Array, target: Array) -> None:
        picks = places.ndim == array.ndim > 1
        target[...] = np.take_along_axis(array, places, axis) if picks else array[(slice(None),) * axis + (places,)]

    found = View.scratch(result.shape, result.dtype) if result.adds else result
    shape = positions.shape if positions.ndim > 1 else (*table.shape[:axis], positions.size, *table.shape[axis + 1 :])
    return numpy_step(look_up, table, positions, found.reshaped(shape)) + (
        plan_copy(found, result) if result.adds else []
    )


def plan_gather(table: View, axis: int, indices: View, result: View, name: str, bounds: Bounds) -> Plan:
    """result[s, i, j] = table[s, indices[i], j], around `axis`. Errors call the indices `name`."""
    if not table.is_dense and 2 * indices.size < table.shape[axis]:
        resolve, positions = _positions(indices, name, table.shape[axis], bounds, None)
        return resolve + _by_fancy_indexing(table, axis, positions, result)
    pack, table = as_dense(table)
    slabs, extent, inner = table.around(axis).shape
    row = inner * table.dtype.itemsize
    # Clamping costs as much as moving a narrow item, so indices that serve many long rows are clamped beforehand.
    is_large = slabs >= _MANY_SLABS and indices.size >= _LONG_ROW and result.size >= _FEWEST_RESOLVED
    resolves = is_large and row in (4, 8) and bounds != Bounds.SKIP
    lookup = Lookup(slabs, extent * row, indices.size, extent, row, 0, row, True, resolves)
    resolve, positions = _positions(indices, name, extent, bounds, None if resolves else Bounds.CLAMP)
    return resolve + pack + _plan_lookup(lookup, table, positions, result)


def plan_pick(table: View, axis: int, indices: View, result: View, name: str, bounds: Bounds) -> Plan:
    """result[s, j] = table[s, indices[s, j], j], around `axis`."""
    if table.offset or not table.is_dense:
        resolve, positions = _positions(indices, name, table.shape[axis], bounds, None)
        positions = positions.reshaped((*table.shape[:axis], 1, *table.shape[axis + 1 :]))
        return resolve + _by_fancy_indexing(table, axis, positions, result)
    (slabs, extent, inner), width = table.around(axis).shape, table.dtype.itemsize
    if inner == 1:
        lookup = Lookup(1, table.nbytes, slabs, extent, width, extent * width, width, False)
    else:
        lookup = Lookup(slabs, extent * inner * width, inner, extent, inner * width, width, width, False)
    resolve, positions = _positions(indices, name, extent, bounds, Bounds.CLAMP)
    return resolve + _plan_lookup(lookup, table, positions, result)


def plan_placing(values: View, background: View, indices: View, table: View, name: str, bounds: Bounds) -> Plan:
    """`background`, but table[s, indices[s, j], j] = values[s, j]. A single value serves every index."""
    resolve, positions = _positions(indices, name, table.shape[1], bounds, Bounds.SKIP)
    return resolve + (step(OneHot(table, values.size == 1), values, background, positions, table) if table.size else [])


def _total_dtype(table: View) -> DType:
    return np.dtype(np.float64 if table.dtype.kind == "f" else np.int64)


def _plan_scatter(values: View, positions: View, table: View) -> Plan:
    (slabs, extent, inner), count, totals = table.shape, positions.size, _total_dtype(table)
    is_crowded = inner <= _NARROW_ROW and extent <= 4 * count
    row_bits = max((_BAND_ITEMS // inner).bit_length() - 1, ((extent - 1) // MOST_BANDS).bit_length())
    if is_crowded and slabs == 1 and extent >> row_bits >= _FEWEST_BANDS and inner << row_bits <= _LARGEST_SLAB:
        lists = View.scratch((2, count), _INT64)
        return numpy_step(ScatterByBand(table, totals, count, row_bits), values, positions, lists, table)
    if extent * inner <= (_LARGEST_SLAB if is_crowded else _SMALL_SLAB):
        return step(ScatterBySlab(table, totals, count), values, positions, table)
    by_group = ScatterByGroup(table, totals, count, False)

    def scatter(value_array: Array, position_array: Array, lists: Array, presums: Array, result: Array) -> None:
        by_group(value_array, Groups(position_array, extent, lists), presums, result)

    lists, presums = View.scratch((4, count + 1), _INT64), View.scratch((by_group.presums_size,), np.uint8)
    return numpy_step(scatter, values, positions, lists, presums, table)


def plan_scatter_add(values: View, indices: View, table: View, name: str, bounds: Bounds) -> Plan:
    """table[s, e, j] = the sum of values[s, i, j] where indices[i] is e."""
    resolve, positions = _positions(indices, name, table.shape[1], bounds, None)
    return resolve + (_plan_scatter(values, positions, table) if table.size and indices.size else plan_fill(table))


def row_summer(indices: View, table: View, name: str) -> Callable[[Array, Array], tuple[Array, Array]]:
    """Like `plan_scatter_add` into one slab, but a function that gives the rows that are hit, and their numbers."""
    _, extent, inner = table.shape
    find_positions = position_finder(indices, name, extent, Bounds.CLAMP)
    by_group = ScatterByGroup(table, _total_dtype(table), indices.size, True) if inner and indices.size else None

    def sum_rows(values: Array, index_array: Array) -> tuple[Array, Array]:
        groups = Groups(find_positions(index_array), extent)
        sums = empty((groups.count, inner), table.dtype)
        if by_group:
            by_group(values, groups, empty((by_group.presums_size,), np.dtype(np.uint8)), sums)
        return sums, groups.distinct_positions()

    return sum_rows
