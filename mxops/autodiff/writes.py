"""Writing to traced values, with the result that NumPy gives: every other name and view sees the change.

The arrays beneath stay as they are, since gradients may need them and some are the caller's.
"""

import math

import numpy as np

from mxops.autodiff.arrays import Key
from mxops.autodiff.functions.indexing import assigned, index
from mxops.autodiff.tape import Tracer, Value, underlying

PLAIN_TARGET = (
    "a traced value cannot be written into a plain array, since its gradient would be lost; write `a = a + x` for "
    "`a += x`, build the result with np.stack or np.where, or start from np.zeros_like of a traced value"
)


def _become(target: Tracer, value: Tracer) -> None:
    target._value, target._tape, target._slot = value._value, value._tape, value._slot
    target._is_borrowed = value._is_borrowed
    views = [view for reference in target._views or () if (view := reference()) is not None]
    target._views = [reference for reference in target._views or () if reference() is not None]
    for view in views:
        assert view._origin is not None
        _become(view, view._origin.function(target, *view._origin.settings))


def _replace(target: Value, value: Value) -> None:
    """The change goes up to the value that is no view, and from there down to all of its views."""
    if target._origin is None:
        return _become(target, value)
    parent, function, settings = target._origin
    if not underlying(target).flags.writeable:
        raise ValueError("this view of a traced value is read-only; call .copy() first")
    if function is index:
        return _replace(parent, assigned(parent, value, *settings))
    numbers = function(np.arange(math.prod(parent.shape)).reshape(parent.shape), *settings)
    key = np.unravel_index(numbers, parent.shape) if parent.shape else (...,)
    return _replace(parent, assigned(parent, value, key))


def assign(target: Value, key: Key, values: Value) -> None:
    """`target[key] = values`"""
    if not isinstance(underlying(target), np.ndarray):
        raise TypeError("a traced scalar has no items to assign to")
    _replace(target, assigned(target, values, key))


def overwrite(target: Value, value: Value) -> Value:
    """`target[...] = value`, for a new value, which is taken over if it has the right form."""
    if not isinstance(target, Tracer):
        raise TypeError(PLAIN_TARGET)
    old, new = underlying(target), underlying(value)
    is_alike = type(old) is type(new) is np.ndarray and (old.shape, old.strides) == (new.shape, new.strides)
    if is_alike and old.dtype == new.dtype and isinstance(value, Tracer):
        _replace(target, value)
    else:
        assign(target, (...,), value)
    return target
