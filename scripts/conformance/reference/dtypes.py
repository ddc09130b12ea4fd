"""Which dtypes an operator takes, and how scalars and floats enter a computation."""

import math

import numpy as np

from .attributes import Number
from .checks import Array, require

REAL = ("float16", "float32", "float64")
ARITHMETIC = (*REAL, "uint8", "int8", "int32", "int64")


def wide(x: Array) -> Array:
    """Floats as float64. Integers keep their dtype, so that their arithmetic wraps."""
    return x.astype(np.float64) if x.dtype.kind == "f" else x


def stored_constant(name: str, value: Number, dtype: np.dtype) -> Array:
    """`value` as a 0-d array, cut towards zero for an integer dtype, which must hold it."""
    if dtype.kind in "iu":
        require(math.isfinite(value), f"{name} {value} is not an integer")
        value, limits = int(value), np.iinfo(dtype)
        require(limits.min <= value <= limits.max, f"{name} {value} does not fit {dtype}")
    return np.array(value, dtype)


def operand(value: Number, dtype: np.dtype) -> Array:
    """A scalar operand as a 0-d array. Unlike a stored constant it is never cut."""
    scalar = stored_constant("scalar", value, dtype)
    require(dtype.kind == "f" or int(scalar) == value, f"scalar {value} is not whole")
    return scalar
