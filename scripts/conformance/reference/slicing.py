"""Operators that read or overwrite a regular part of an array."""

import numpy as np

from .attributes import Attrs
from .checks import Array, checked_axis, require
from .dtypes import stored_constant
from .table import Gradients, rule


def _region(attrs: Attrs, x: Array) -> tuple[slice, ...]:
    begin, end = attrs.bounds("begin"), attrs.bounds("end")
    step = (attrs.given("step") and attrs.bounds("step")) or (None,) * len(begin)
    require(len(begin) == len(end) == len(step) <= x.ndim, "begin, end and step do not fit")
    require(0 not in step, "step is zero")
    return tuple(map(slice, begin, end, step))


def _overwritten(attrs: Attrs, x: Array, value: Array | int) -> Array:
    result = x.copy()
    result[_region(attrs, x)] = value
    return result


@rule("slice", "crop _npx_slice _npi_slice _sparse_slice", "begin end step")
def slice_leading_axes(attrs: Attrs, x: Array) -> Array:
    return x[_region(attrs, x)]


@rule("slice_axis", parameters="axis begin end")
def slice_axis(attrs: Attrs, x: Array) -> Array:
    axis = checked_axis(attrs.integer("axis"), x.ndim)
    return x[(slice(None),) * axis + (slice(attrs.integer("begin"), attrs.optional_integer("end")),)]


@rule("_slice_assign", "_crop_assign _npi_slice_assign", "begin end step")
def assign(attrs: Attrs, x: Array, value: Array) -> Array:
    require(x[_region(attrs, x)].shape == value.shape, "rhs does not have the shape of the region")
    return _overwritten(attrs, x, value)


def _assign_scalar_gradient(attrs: Attrs, g: Array, x: Array) -> Gradients:
    return [_overwritten(attrs, g, 0)]


@rule(
    "_crop_assign_scalar",
    "_slice_assign_scalar _npi_slice_assign_scalar",
    "scalar begin end step",
    gradient=_assign_scalar_gradient,
)
def assign_scalar(attrs: Attrs, x: Array) -> Array:
    return _overwritten(attrs, x, stored_constant("scalar", attrs.number("scalar", 0), x.dtype))


def _with_diagonal(attrs: Attrs, x: Array, values: Array | int) -> Array:
    require(x.ndim == 2 or (x.ndim > 2 and len(set(x.shape)) == 1), f"shape {x.shape} has no diagonal")
    result = x.copy()
    np.fill_diagonal(result, values, attrs.flag("wrap"))
    return result


def _fill_diagonal_gradient(attrs: Attrs, g: Array, x: Array) -> Gradients:
    return [_with_diagonal(attrs, g, 0)]


@rule("_npi_fill_diagonal", parameters="val wrap", gradient=_fill_diagonal_gradient)
def fill_diagonal(attrs: Attrs, x: Array) -> Array:
    values = [stored_constant("val", value, x.dtype) for value in attrs.numbers("val")]
    require(values, "val is empty")
    return _with_diagonal(attrs, x, np.array(values))
