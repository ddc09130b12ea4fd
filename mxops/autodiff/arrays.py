"""Array work that gradient rules share. Large plain arrays go to mxops's kernels; anything else to NumPy's syntax."""

from __future__ import annotations

import operator
from typing import TypeAlias

import numpy as np

from mxops.autodiff.tape import Function, Value
from mxops.base.dtypes import FLOATS
from mxops.base.types import Array, Shape
from mxops.core.call.execution import execute
from mxops.core.gradients.entries import backward_of
from mxops.core.table import get_op
from mxops.kernels.runtime.team import expect_spinning_blas
from mxops.ops.math import arithmetic, unary
from mxops.ops.math.reductions import sum as steady_sum

# An index as a tuple, with arrays in place of lists.
Key: TypeAlias = tuple[Value, ...]

# In items. From here on, threads and reused buffers outweigh a dearer call.
LARGE = 1 << 15
_FEWEST_SCATTERED = 1 << 10
_FEWEST_FOR_BLAS_THREADS = 1 << 13


def is_large(array: Array, other: Value) -> bool:
    """Whether a kernel should take these operands. It gives NumPy's dtype and layout for them."""
    if array.size < LARGE or array.dtype not in FLOATS.members or not _has_c_order(array):
        return False
    if type(other) is np.ndarray:
        return other.dtype == array.dtype and _has_c_order(other)
    return type(other) in (float, int, array.dtype.type)


def _has_c_order(array: Array) -> bool:
    if array.flags.c_contiguous:
        return True
    strides = [abs(stride) for stride in array.strides if stride]
    return strides == sorted(strides, reverse=True)


def _by_size(plain: Function, kernel: Function) -> Function:
    """Both round correctly, so they give the same bits."""

    def compute(x: Value, y: Value) -> Value:
        if (type(x) is np.ndarray and x.size >= LARGE and is_large(x, y)) or (
            type(y) is np.ndarray and y.size >= LARGE and is_large(y, x)
        ):
            return kernel(x, y)
        return plain(x, y)

    compute.__name__ = kernel.__name__
    return compute


plus = _by_size(operator.add, arithmetic.add)
minus = _by_size(operator.sub, arithmetic.subtract)
times = _by_size(operator.mul, arithmetic.multiply)
over = _by_size(operator.truediv, arithmetic.divide)


def _for_slopes(plain: Function, kernel: Function) -> Function:
    """The last bits may differ, so these serve gradients only, never a value that the function sees."""
    return lambda x: kernel(x) if type(x) is np.ndarray and is_large(x, x) else plain(x)


sine = _for_slopes(np.sin, unary.sin)
cosine = _for_slopes(np.cos, unary.cos)
logistic = _for_slopes(lambda x: 1 / (1 + np.exp(-x)), unary.sigmoid)


def on_blas(function: Function) -> Function:
    """A function that NumPy hands to BLAS or LAPACK, whose threads then hold the cores for a while."""

    def compute(*args: Value) -> Value:
        result = function(*args)
        for value in (result, *args):
            if type(value) is np.ndarray and value.size >= _FEWEST_FOR_BLAS_THREADS:
                expect_spinning_blas()
                break
        return result

    compute.__name__ = function.__name__
    return compute


def only_where(mask: Value, values: Value) -> Value:
    """Zero elsewhere. A product of floats would make NaN of an infinity; one of their bits does not, and is quick."""
    if type(values) is not np.ndarray or values.size < _FEWEST_SCATTERED or values.dtype not in FLOATS.members:
        return np.where(mask, values, values.dtype.type(0))
    result, bits = np.empty(np.broadcast(mask, values).shape, values.dtype), f"i{values.itemsize}"
    np.multiply(values.view(bits), mask, out=result.view(bits))
    return result


def stretched(values: Value, shape: Shape) -> Value:
    """`np.broadcast_to` for values of that rank or none, without the checks that cost more than a small sum."""
    if isinstance(values, np.generic):
        return np.ndarray(shape, values.dtype, values, strides=(0,) * len(shape))
    if type(values) is not np.ndarray or values.ndim != len(shape) or not values.flags.c_contiguous:
        return np.broadcast_to(values, shape)
    strides = [0 if extent == 1 else stride for extent, stride in zip(values.shape, values.strides, strict=True)]
    return np.ndarray(shape, values.dtype, values, strides=strides)


def summed_to(values: Value, shape: Shape) -> Value:
    """The sum over the axes along which `shape` was broadcast. mxops's sum does not drift along any axis."""
    if values.shape == shape:
        return values
    padded = ((1,) * values.ndim + shape)[len(shape) :]
    axes = tuple([axis for axis, extent in enumerate(values.shape) if extent != padded[axis]])
    if axes:
        values = steady_sum(values, axes) if values.dtype in FLOATS.members else values.sum(axes)
    return values if values.shape == shape else values.reshape(shape)


def may_repeat(key: Key) -> bool:
    return any(type(part) is np.ndarray and part.dtype.kind != "b" for part in key)


def _is_whole(part: Value) -> bool:
    return part is ... or (type(part) is slice and part == slice(None))


def add_at(total: Array, key: Key, values: Value) -> None:
    """`total[key] += values`, in which an item that is named twice gets both."""
    suits_kernel = values.size >= _FEWEST_SCATTERED and total.dtype == values.dtype in FLOATS.members
    if not may_repeat(key):
        total[key] += values
    elif suits_kernel and all(map(_is_whole, key[1:])):
        operands = [values, key[0].astype(np.intp, copy=False)]
        execute(backward_of(get_op("take")), {"mode": "wrap"}, operands, [total, None], ["add", "null"])
    else:
        np.add.at(total, key, values)
